// The places where a tree takes clients, and the eras that each serves. Calls are known by what they are bound to.
import { isReached } from '../reach.js';
import { indexOf } from '../../analysis/syntax/file-index.js';
import { enclosingFunction } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { isSdk, supportCallee } from '../sdk.js';
import { bridgeFor, bridgesOf } from './bridges.js';
import { type Connection, type TransportKind, connectionsOf, dispatchesOf } from './entries.js';

export type Era = '2025-11-25' | '2026-07-28';

export interface EntryPoint {
  /** The call that serves 2026 clients, or else the one that connects the server. */
  node: ts.CallExpression;
  transport: TransportKind;
  eras: Era[];
}

/** The entry points that are built on the SDK. A route with a 2026 branch is one entry point. */
export function entryPointsOf(model: Model): EntryPoint[] {
  return model.memo(entryPointsOf, () => {
    const connections = connectionsOf(model);
    const modern = modernCalls(model).map((entry): EntryPoint => {
      const hasLegacyCode = connections.some((each) => standsBeside(model, entry, each));
      return hasLegacyCode ? { ...entry, eras: ['2025-11-25', '2026-07-28'] } : entry;
    });
    const legacy = connections
      .filter((each) => !isOpen(model, each) && !bridgeFor(model, each.call, each.kind))
      .map(({ call, kind }): EntryPoint => ({ node: call, transport: kind, eras: ['2025-11-25'] }));
    const bridged = bridgesOf(model).map(({ call, kind, refuses2025: isModernOnly }): EntryPoint => ({
      node: call,
      transport: kind === 'stdio' ? 'stdio' : 'http',
      eras: isModernOnly ? ['2026-07-28'] : ['2025-11-25', '2026-07-28'],
    }));
    return [...modern, ...bridged, ...legacy];
  });
}

/** Whether 2026 clients are served where this connection serves 2025 ones. */
export function isOpen(model: Model, connection: Connection): boolean {
  return modernCalls(model).some((entry) => standsBeside(model, entry, connection));
}

/** The calls, of the SDK or of a support module, that serve 2026 clients. */
export function modernCalls(model: Model): EntryPoint[] {
  return model.memo(modernCalls, () =>
    [...model.flow.files]
      .filter(({ text }) => /(?:serve|connect)Stdio|serveModern|serveWorker|createMcpHandler/.test(text))
      .flatMap((file) => indexOf(file).calls.filter(ts.isCallExpression))
      .flatMap((node): EntryPoint[] => {
        const support = supportCallee(model.flow, node);
        if (support === 'serveModern' || support === 'serveModernRequest')
          return [{ node, transport: 'http', eras: ['2026-07-28'] }];
        if (support === 'serveWorker') return [{ node, transport: 'http', eras: ['2025-11-25', '2026-07-28'] }];
        const isStdio = support === 'connectStdio' || isSdk(model.flow, node.expression, /^serveStdio$/);
        if (!isStdio && !isSdk(model.flow, node.expression, /^createMcpHandler$/)) return [];
        const eras: Era[] = refuses2025(model, node) ? ['2026-07-28'] : ['2025-11-25', '2026-07-28'];
        return [{ node, transport: isStdio ? 'stdio' : 'http', eras }];
      }),
  );
}

function refuses2025(model: Model, { arguments: [, options] }: ts.CallExpression): boolean {
  const modes = options ? model.flow.members(options, 'legacy') : [];
  return modes.length > 0 && modes.every((mode) => mode.kind === 'string' && mode.node.text === 'reject');
}

function standsBeside(model: Model, { node, transport }: EntryPoint, connection: Connection): boolean {
  if (transport !== connection.kind) return false;
  if (transport === 'stdio') return node.parent === connection.call.parent;
  if (isReached(connection.setUp, node)) return true;
  // A handler that is written by hand is made once, outside the route that calls it.
  const dispatches = dispatchesOf(model, connection);
  return supportCallee(model.flow, node)
    ? dispatches.some((call) => ts.findAncestor(call, (each) => each === enclosingFunction(node)))
    : [connection.call, ...dispatches].some((call) => call.getSourceFile() === node.getSourceFile());
}
