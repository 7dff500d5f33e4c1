// Decides, for each handler that asks, whether it is replayed or held, and what each server then needs.
import type { FunctionNode } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import { installed } from '../../src/edit/install.js';
import { type Asker, allowsReplay, askersOf, ownFunctionsOf, proofFor } from '../../src/model/asks/askers.js';
import { type Ask, asksOf } from '../../src/model/asks/asks.js';
import type { Proof } from '../../src/model/asks/replay.js';
import { type Stray, straysTo } from '../../src/model/asks/strays.js';
import type { Model } from '../../src/model/model.js';
import { supportHooks } from '../../src/model/servers/hooks.js';
import { type ServerSite, serversOf } from '../../src/model/servers/servers.js';
import { isReprinted } from './ask-edits.js';
import { type RootsHook, rootsHooksOf } from './roots.js';

export interface Verdict extends Asker {
  name: string;
  proof: Proof;
  /** The asks to put through the support module. */
  asks: Ask[];
  /** Where `allowReplay` goes, on a server that also holds. */
  marked: FunctionNode[];
}

/** The support function that sets a server up: to replay every ask, only some, or none. */
export type Mode = 'enableReplay' | 'replayWhereAllowed' | 'holdAsks';

export interface Decision {
  /** Those that an earlier run has rewritten are left out. */
  verdicts: Verdict[];
  hooks: RootsHook[];
  strays: Stray[];
  modeOf(server: ServerSite): Mode;
}

export function decide(model: Model, needsRounds: boolean): Decision {
  const [askers, hooks] = [askersOf(model), rootsHooksOf(model)];
  const settled = supportHooks(model, /^on(?:ClientReadyWithRoots|RootsChanged)$/);
  const known = new Set([...askers, ...hooks].flatMap(({ paths }) => paths.links.map(({ node }) => node)));
  const accounted = [...hooks, ...settled].map(({ node }) => node);
  const strays = asksOf(model).flatMap(({ call }) => straysTo(model, call, accounted, known));

  const has = (server: ServerSite, name: RegExp): boolean =>
    model.mentions(/\b(?:enableReplay|replayWhereAllowed|holdAsks)\b/) && installed(model, server, name) !== undefined;
  const replaysAll = new Set(serversOf(model).filter((server) => has(server, /^enableReplay$/)));
  const verdicts = askers.flatMap((asker): Verdict[] => {
    const { handler, paths } = asker;
    const asks = asksOf(model).filter(({ call, spelling }) => spelling !== 'converted' && paths.asks.has(call));
    const isReplayed = handler.servers.some((server) => replaysAll.has(server)) || allowsReplay(model, asker);
    if (isReplayed && asks.length === 0) return [];
    const found = proofFor(model, asker, strays);
    const clash = 'steps' in found && found.steps.find(({ node }) => asks.some((ask) => isReprinted(ask, node)));
    const proof: Proof = clash ? { stop: { cause: 'tangled', node: clash.node, chain: [] } } : found;
    // Where replay is already allowed, only the SDK's own spelling of an ask is held.
    return [
      {
        ...asker,
        name: handler.name ?? handler.method,
        proof,
        asks: isReplayed && 'stop' in proof ? [] : asks,
        marked: [],
      },
    ];
  });

  const isHeld = ({ proof }: Verdict): boolean => 'stop' in proof;
  const holds = (server: ServerSite): boolean =>
    !replaysAll.has(server) &&
    (strays.length > 0 ||
      has(server, /^(?:replayWhereAllowed|holdAsks)$/) ||
      verdicts.some((each) => isHeld(each) && each.handler.servers.includes(server)));
  const toMark = verdicts.filter((each) => each.handler.servers.some(holds) && !allowsReplay(model, each));
  mark(toMark, (fn) => verdicts.some((each) => isHeld(each) && each.paths.functions.has(fn)));

  const replays = (server: ServerSite): boolean =>
    needsRounds || hooks.length > 0 || verdicts.some((each) => !isHeld(each) && each.handler.servers.includes(server));
  const modeOf = (server: ServerSite): Mode => {
    if (!holds(server) && (replaysAll.has(server) || replays(server))) return 'enableReplay';
    return replays(server) || has(server, /^replayWhereAllowed$/) ? 'replayWhereAllowed' : 'holdAsks';
  };
  return { verdicts, hooks, strays, modeOf };
}

/** A handler with no function of its own to mark is held, which may leave another with none. */
function mark(verdicts: Verdict[], isShared: (fn: ts.Node) => boolean): void {
  for (const verdict of verdicts.filter(({ proof }) => 'steps' in proof)) {
    const own = ownFunctionsOf(verdict, isShared);
    verdict.marked = own ?? [];
    if (own) continue;
    verdict.proof = { stop: { cause: 'shared-ask', node: [...verdict.paths.asks][0]!, chain: [] } };
    return mark(verdicts, isShared);
  }
}
