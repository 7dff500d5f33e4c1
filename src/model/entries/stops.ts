// Why the proof that an entry point can be rewritten came to a stop.
import { ts } from '../../analysis/syntax/typescript.js';

export type StopReason =
  // In code that both eras run.
  | 'readsSession'
  | 'readsMethod'
  | 'readsVersion'
  | 'readsPath'
  | 'rewritesPath'
  | 'unseenMiddleware'
  | 'unknownFramework'
  | 'requestEscapes'
  // In code that a 2026 request would skip.
  | 'skippedCheck'
  | 'sessionCap'
  | 'skippedWork'
  | 'mayBeMissing'
  | 'sessionHook'
  | 'interceptsTransport'
  | 'transportOptions'
  // Anywhere in the project.
  | 'watchesSessions'
  // In the building of a server.
  | 'buildOutOfReach'
  | 'buildHasEffects'
  | 'severalBuilds'
  | 'endsWithClient'
  | 'oneClient'
  | 'noRoute'
  | 'noPlaceForRoute';

export interface Stop {
  node: ts.Node;
  reason: StopReason;
}

export function isStop(result: object): result is Stop {
  return 'reason' in result;
}

/** Whether the user has put `// mcp-stateless-neutral` right above a node. */
export function hasVoucher(node: ts.Node): boolean {
  return /\/[/*]\s*mcp-stateless-neutral\b/.test(node.getSourceFile().text.slice(node.pos, node.getStart()));
}

export function isVouchedFor(node: ts.Node): boolean {
  return ts.findAncestor(node, (each) => !ts.isSourceFile(each) && hasVoucher(each)) !== undefined;
}
