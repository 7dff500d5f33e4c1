// Lets a server ask a 2026 client. A handler that is proven safe to run again returns its question; any other is held.
import { type FunctionNode, type Invocation, findOwn, pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Draft } from '../../src/edit/draft.js';
import { install, installed } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { askersOf } from '../../src/model/asks/askers.js';
import { MENTIONS_ASK, asksOf } from '../../src/model/asks/asks.js';
import { handedToLibraries, mentionsOfAsks } from '../../src/model/asks/interception.js';
import { outlastsCall } from '../../src/model/asks/strays.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import { type ServerSite, serversAt, serversOf } from '../../src/model/servers/servers.js';
import { folderOf, foldersOnHttp } from '../../src/model/packages.js';
import type { Settings } from '../settings.js';
import { redeemInRedis } from '../support/secret.js';
import { NOTHING, type Outcome } from '../transform.js';
import { returnableDeclaration, rewriteAsk } from './ask-edits.js';
import { type Decision, type Verdict, decide } from './decide.js';
import { describe, describeSteps, heldAt } from './findings.js';
import { hookBlockers, rewriteHook, waitForFloating } from './roots.js';
import { HELD, LARGE_VALUE, LATE_CLEAN_UP, OUTSIDE, UNCONVERTED } from './rules.js';
import { markStart, writeSteps } from './step-edits.js';
import { completionNotices, rewriteUrlUse, urlErrors } from './url-mode.js';

type SetUp = (draft: Draft, servers: ServerSite[]) => void;

export function mrtr(model: Model, { store, stateless }: Settings): Outcome {
  if (serversOf(model).length === 0 || (!model.mentions(MENTIONS_ASK) && handedToLibraries(model).length === 0))
    return NOTHING;
  const errors = urlErrors(model);
  const decision = decide(model, errors.length > 0);
  const served = new Set<ServerSite>();
  const setUp: SetUp = (draft, servers) => {
    for (const server of servers) {
      served.add(server);
      const name = decision.modeOf(server);
      if (name === 'holdAsks') install(model, draft, server, { module: 'hold-asks', name });
      else {
        const rest = store === 'redis' ? (anchor: ts.Node): string => redeemInRedis(draft, anchor) : undefined;
        install(model, draft, server, { module: 'replay', name, rest });
        const earlier = model.mentions(/\bholdAsks\(/) ? installed(model, server, /^holdAsks$/) : undefined;
        if (earlier && ts.isExpressionStatement(earlier.parent)) draft.remove(earlier.parent);
      }
    }
  };

  const blockers = decision.hooks.flatMap((hook) => hookBlockers(model, hook));
  const drafts = [
    ...handlerDrafts(model, decision.verdicts, setUp),
    ...(blockers.length === 0 ? hookDrafts(model, decision, setUp) : []),
    ...urlDrafts(model, [...errors, ...completionNotices(model)], setUp),
  ];
  drafts.push(...netDrafts(model, served, setUp));
  return {
    drafts: drafts.filter(({ edits }) => edits.size > 0),
    reports: [...blockers, ...reportsOf(model, decision, store), ...(stateless ? largeValuesOf(model, decision) : [])],
  };
}

function reportsOf(model: Model, { verdicts, strays }: Decision, store: Settings['store']): Report[] {
  const outside = strays.filter(({ isOutside }) => isOutside);
  const untraced = mentionsOfAsks(model).filter(
    (name) =>
      ts.isCallExpression(name.parent) &&
      name.parent.expression === name &&
      /server|mcp|ctx|extra/i.test(name.getText()),
  );
  const unseen = strays.filter(
    ({ ask, isOutside }) => !isOutside && !askersOf(model).some(({ paths }) => paths.asks.has(ask)),
  );
  return [
    ...outside.map(({ ask, node }) => OUTSIDE.at(ask, 'background', describe(model, node))),
    ...unseen.map(({ ask, node }) => HELD.at(ask, 'unregistered', 'This ask', describe(model, node), '')),
    ...untraced.map((name) => HELD.at(name, 'untraced', 'This seems to be an ask. It', describe(model, name), '')),
    ...verdicts.flatMap(({ name, paths, proof }) => {
      if ('steps' in proof)
        return store === 'redis' ? [] : proof.cleanUps.map(({ block }) => LATE_CLEAN_UP.at(block, 'finally'));
      const late = paths.links.filter(
        (link) => outlastsCall(paths, link) && !outside.some(({ node }) => node === link.node),
      );
      const [first] = [...paths.asks].filter((ask) => !outside.some((each) => each.ask === ask));
      if (late.length === 0) return first ? [heldAt(model, first, name, proof.stop)] : [];
      return late.flatMap((link) =>
        paths.asksFrom(link).map((ask) => OUTSIDE.at(ask, 'not-awaited', describe(model, link.node))),
      );
    }),
  ];
}

function largeValuesOf(model: Model, { verdicts }: Decision): Report[] {
  const steps = verdicts.flatMap(({ proof }) => ('steps' in proof ? proof.steps : []));
  return steps
    .filter(({ mayBeLarge }) => mayBeLarge && foldersOnHttp(model).size > 0)
    .map(({ node }) => LARGE_VALUE.at(node, 'loaded'));
}

/** Handlers that share a function on the way to an ask change together, since it is rewritten once. */
function handlerDrafts(model: Model, verdicts: Verdict[], setUp: SetUp): Draft[] {
  const shares = (a: Verdict, b: Verdict): boolean => [...a.paths.functions].some((fn) => b.paths.functions.has(fn));
  const groups = verdicts.reduce<Verdict[][]>((earlier, verdict) => {
    const joined = earlier.filter((group) => group.some((other) => shares(verdict, other)));
    return [...earlier.filter((group) => !joined.includes(group)), [...joined.flat(), verdict]];
  }, []);
  const ids = groups.map(([first]) => `mrtr:${pathOf(first!.handler.registration)}#${first!.name}`);
  return groups.map((group, index) => {
    const repeats = ids.slice(0, index).filter((id) => id === ids[index]).length;
    const title = `Ask through input_required in ${group.map(({ name }) => name).join(', ')}`;
    const draft = new Draft(repeats > 0 ? `${ids[index]}~${repeats + 1}` : ids[index]!, title, ['sdk-v2']);
    const mayReturn = (fn: FunctionNode): boolean =>
      model.flow.callersOf(fn).length === 0 &&
      group.some(({ handler }) => handler.callback === fn) &&
      group.every(({ paths, proof }) => 'steps' in proof || !paths.functions.has(fn));
    for (const ask of new Set(group.flatMap(({ asks }) => asks))) {
      rewriteAsk(model, draft, ask, mayReturn);
      draft.ifSkipped.push(UNCONVERTED.at(ask.call, 'skipped'));
    }
    // `elicitOrPause` says by itself that its handler is replayed.
    const needsMark = ({ asks, paths }: Verdict): boolean =>
      asks.length < paths.asks.size || !asks.every((ask) => returnableDeclaration(ask, mayReturn));
    const allowed = group.filter(needsMark).flatMap(({ marked }) => marked);
    const cleaning = group.flatMap((verdict) => cleaningFunctionsOf(model, verdict));
    for (const fn of new Set([...allowed, ...cleaning]))
      markStart(draft, fn, [
        ...(allowed.includes(fn) ? ['allowReplay'] : []),
        ...(cleaning.includes(fn) ? ['holdUnlessReplicated'] : []),
      ]);
    for (const { name, handler, proof } of group) {
      if ('steps' in proof) writeSteps(model, draft, proof.steps);
      setUp(draft, handler.servers);
      draft.notes.push(
        'steps' in proof
          ? describeSteps(name, proof.steps)
          : `${name} waits at its ask, as it did, and nothing in it runs twice.`,
      );
    }
    return draft;
  });
}

/** The functions whose `catch` or `finally` has an effect, and that do not yet say so. */
function cleaningFunctionsOf({ flow }: Model, { proof }: Verdict): FunctionNode[] {
  const isMarked = (fn: FunctionNode): boolean =>
    findOwn(fn, (node) => supportCallee(flow, node) === 'holdUnlessReplicated').length > 0;
  return 'steps' in proof ? proof.cleanUps.map(({ around }) => around).filter((fn) => !isMarked(fn)) : [];
}

function hookDrafts(model: Model, { hooks, verdicts }: Decision, setUp: SetUp): Draft[] {
  if (!hooks[0]) return [];
  const draft = new Draft(`mrtr:${pathOf(hooks[0].node)}#roots`, 'Ask for roots before the calls that need them', [
    'sdk-v2',
    'initialize',
  ]);
  const isOwn = (call: ts.Node): boolean =>
    hooks.some(({ paths }) => paths.asks.has(call)) && !verdicts.some(({ paths }) => paths.asks.has(call));
  for (const ask of asksOf(model))
    if (ask.spelling !== 'converted' && isOwn(ask.call)) rewriteAsk(model, draft, ask, () => false);
  for (const hook of hooks) {
    const servers = serversAt(model, hook.server);
    rewriteHook(model, draft, hook);
    setUp(draft, servers.length > 0 ? servers : serversOf(model));
    draft.ifSkipped.push(...[hook.node, ...hook.paths.asks].map((node) => UNCONVERTED.at(node, 'skipped')));
  }
  waitForFloating(draft, hooks);
  draft.notes.push(
    'A 2026 client is asked for its roots before each call that depends on them, and your hook then runs.',
  );
  return [draft];
}

function urlDrafts(model: Model, uses: Invocation[], setUp: SetUp): Draft[] {
  return [...new Set(uses.map(pathOf))].map((path) => {
    const draft = new Draft(`mrtr:${path}#url-mode`, 'Send URL elicitation in the form that each client takes', [
      'sdk-v2',
    ]);
    for (const use of uses.filter((each) => pathOf(each) === path)) {
      rewriteUrlUse(draft, use);
      setUp(draft, serversNear(model, use));
      draft.ifSkipped.push(UNCONVERTED.at(use, 'skipped'));
    }
    return draft;
  });
}

/** A server with no ask that was traced still gets the net, if its code names one or a package is given the means. */
function netDrafts(model: Model, served: ReadonlySet<ServerSite>, setUp: SetUp): Draft[] {
  const signs = [...mentionsOfAsks(model), ...handedToLibraries(model).map(({ node }) => node)];
  return serversOf(model).flatMap((server, index) => {
    const sign = served.has(server) ? undefined : signs.find((each) => serversNear(model, each).includes(server));
    if (!sign || installed(model, server, /^(?:enableReplay|replayWhereAllowed|holdAsks)$/)) return [];
    const draft = new Draft(
      `mrtr:${pathOf(server.site)}#hold${index > 0 ? `~${index + 1}` : ''}`,
      'Hold the questions of code that was not traced',
      ['sdk-v2'],
    );
    setUp(draft, [server]);
    draft.notes.push(
      `${describe(model, sign)} may ask the client. If it does, the call waits for the answer in this process.`,
    );
    draft.ifSkipped.push(UNCONVERTED.at(sign, 'may-ask'));
    return [draft];
  });
}

/** Those of the same package, or all where it has none and so is a library of the others. */
function serversNear(model: Model, node: ts.Node): ServerSite[] {
  const own = serversOf(model).filter(({ site }) => folderOf(model, site) === folderOf(model, node));
  return own.length > 0 ? own : serversOf(model);
}
