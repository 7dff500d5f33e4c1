// Turns asks into multi round-trip returns, and keeps the code before them safe to run again.
import { Draft } from '../../src/edit/draft.js';
import { install } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { type Ask, MENTIONS_ASK, asksOf, MAY_ASK } from '../../src/model/asks/asks.js';
import { type Hook, supportHooks } from '../../src/model/servers/hooks.js';
import type { Model } from '../../src/model/model.js';
import { isReached, reachOf } from '../../src/analysis/effects/reach.js';
import { Replay } from '../../src/model/asks/replay.js';
import { type Handler, type ServerSite, handlersOf, serversAt, serversOf } from '../../src/model/servers/servers.js';
import { type FunctionNode, type Invocation, pathOf } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome } from '../transform.js';
import { rewriteAsk } from './ask-edits.js';
import { leftovers } from './leftovers.js';
import { blockersOf, cleanUpsAfterAsks, describeReplay, writeReplay } from './replay-edits.js';
import { readyHooks, rewriteHook, rootsChangedHooks } from './roots.js';
import { problemAt, unconverted, untraced } from './rules.js';
import { completionNotices, rewriteUrlUse, urlErrors } from './url-mode.js';

/** A handler or a hook that asks. */
interface Asker {
  name: string;
  at: ts.Node;
  replay: Replay;
  servers: ServerSite[];
  /** What it reaches that is still in its 2025 form. */
  asks: Ask[];
  urlUses: Invocation[];
  hook?: Hook;
}

export function mrtr(model: Model, settings: Settings): Outcome {
  if (!model.mentions(MENTIONS_ASK)) return NOTHING;
  const asks = asksOf(model);
  const urlUses = [...urlErrors(model), ...completionNotices(model)];
  const askers = [...handlerAskers(model, asks, urlUses), ...hookAskers(model, asks)];
  const settled = supportHooks(model, /^on(?:ClientReadyWithRoots|RootsChanged)$/).map(
    ({ functions }) =>
      new Replay(
        model,
        functions,
        asks.map(({ call }) => call),
      ),
  );
  const reports = leftovers(model, [...askers.map(({ replay }) => replay), ...settled]);

  const drafts: Draft[] = [];
  for (const group of groupsOf(askers.filter((asker) => asker.asks.length + asker.urlUses.length > 0 || asker.hook))) {
    const draft = new Draft(
      idOf(group[0]!, drafts),
      `Ask through input_required in ${group.map(({ name }) => name).join(', ')}`,
      ['sdk-v2'],
    );
    const blockers = group.flatMap((asker) => rewrite(model, draft, asker, settings));
    reports.push(...blockers);
    if (blockers.length > 0) continue;
    drafts.push(draft);
    reports.push(...group.flatMap(({ replay }) => cleanUpsAfterAsks(model, replay)));
  }
  for (const use of urlUses.filter((each) => !askers.some((asker) => asker.urlUses.includes(each)))) {
    const id = `mrtr:${pathOf(use)}#url-mode`;
    const draft =
      drafts.find((each) => each.id === id) ??
      drafts[drafts.push(new Draft(id, 'Send the URL completion notice only to 2025 clients', ['sdk-v2'])) - 1]!;
    rewriteUrlUse(draft, use);
    draft.ifSkipped.push(unconverted(use));
  }
  return { drafts, reports };
}

function rewrite(model: Model, draft: Draft, asker: Asker, { store }: Settings): Report[] {
  const { replay, hook, servers, asks, urlUses } = asker;
  if (servers.length === 0) return asks.map(({ call }) => untraced(call));
  const isOwnHandler = (fn: FunctionNode): boolean => handlersOf(model).some(({ callback }) => callback === fn);
  for (const ask of asks) rewriteAsk(model, draft, ask, isOwnHandler);
  for (const use of urlUses) rewriteUrlUse(draft, use);
  writeReplay(model, draft, replay);
  const rest =
    store === 'redis' ? (anchor: ts.Node): string => draft.support(anchor, 'redis', 'redeemInRedis') : undefined;
  for (const server of servers) install(model, draft, server, { module: 'replay', name: 'enableReplay', rest });

  draft.ifSkipped.push(...[...asks.map(({ call }) => call), ...urlUses, ...(hook ? [hook.node] : [])].map(unconverted));
  if (hook) draft.needs.push('initialize');
  draft.notes.push(
    hook
      ? `A 2026 client is asked for its roots before each call that depends on ${asker.name}.`
      : describeReplay(asker.name, replay),
  );
  if (!hook)
    return [
      ...blockersOf(replay),
      ...[...replay.floating.values()].flat().map((ask) => problemAt(ask, 'outside-request')),
    ];
  const questions = asks
    .filter(({ kind }) => kind !== 'listRoots')
    .map(({ call }) => problemAt(call, 'outside-request'));
  return [...blockersOf(replay), ...questions, ...rewriteHook(model, draft, hook, replay)];
}

function handlerAskers(model: Model, asks: Ask[], urlUses: Invocation[]): Asker[] {
  const sites = asks.map(({ call }) => call);
  return handlersOf(model)
    .filter(({ method }) => MAY_ASK.test(method))
    .flatMap((handler: Handler) => {
      const reach = reachOf(model, handler);
      const uses = urlUses.filter((use) => isReached(reach, use));
      if (uses.length === 0 && !sites.some((site) => isReached(reach, site))) return [];
      const replay = new Replay(model, handler, sites);
      return [
        {
          name: handler.name ?? handler.method,
          at: handler.registration,
          replay,
          servers: handler.servers,
          asks: open(asks, replay),
          urlUses: uses,
        },
      ];
    });
}

function hookAskers(model: Model, asks: Ask[]): Asker[] {
  const sites = asks.map(({ call }) => call);
  const describe = (name: string, hook: Hook): Asker => {
    const replay = new Replay(model, hook.functions, sites);
    const servers = serversAt(model, hook.server);
    return {
      name,
      at: hook.node,
      replay,
      servers: servers.length > 0 ? servers : serversOf(model),
      asks: open(asks, replay),
      urlUses: [],
      hook,
    };
  };
  const ready = readyHooks(model)
    .map((hook) => describe('the start-up hook', hook))
    .filter(({ replay }) => replay.asks.size + replay.problems.length > 0);
  return [...ready, ...rootsChangedHooks(model).map((hook) => describe('the roots listener', hook))];
}

function open(asks: Ask[], replay: Replay): Ask[] {
  const blocked = new Set(replay.problems.flatMap((each) => each.asks));
  return asks.filter(({ call, spelling }) => spelling !== 'converted' && (replay.asks.has(call) || blocked.has(call)));
}

/** Handlers that share an ask change together, since it is rewritten once. */
function groupsOf(askers: Asker[]): Asker[][] {
  const shares = (a: Asker, b: Asker): boolean =>
    a.asks.some((ask) => b.asks.includes(ask)) || Boolean(a.hook && b.hook);
  return askers.reduce<Asker[][]>((groups, asker) => {
    const joined = groups.filter((group) => group.some((other) => shares(asker, other)));
    return [...groups.filter((group) => !joined.includes(group)), [...joined.flat(), asker]];
  }, []);
}

function idOf({ at, name, hook }: Asker, earlier: Draft[]): string {
  const wanted = `mrtr:${pathOf(at)}#${hook ? 'roots' : name}`;
  const repeats = earlier.filter(({ id }) => id === wanted || id.startsWith(`${wanted}~`)).length;
  return repeats > 0 ? `${wanted}~${repeats + 1}` : wanted;
}
