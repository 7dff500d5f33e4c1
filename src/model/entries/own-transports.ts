// Transports that the project writes itself, against the SDK's interface.
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { connectCalls } from './entries.js';

/** The classes and objects that a `server.connect(transport)` may be given, other than the SDK's and their subclasses. */
export function ownTransportsAt({ flow, sources }: Model, call: ts.CallExpression): ts.Node[] {
  const extendsSdk = (node: ts.Node): boolean =>
    ts.isClassLike(node) &&
    flow
      .basesOf(node, false)
      .some((base) =>
        base.kind === 'instance' ? extendsSdk(base.node) : base.kind === 'external' && base.module === 'sdk',
      );
  return flow
    .values(call.arguments[0]!)
    .flatMap((value) => (value.kind === 'instance' || value.kind === 'object' ? [value.node] : []))
    .filter((node) => !sources.isTest(node.getSourceFile().fileName) && !extendsSdk(node));
}

/** Those that speak Streamable HTTP with sessions, which is all that a bridge needs of them. */
export function ownHttpTransports(model: Model): ts.Node[] {
  return model.memo(ownHttpTransports, () => {
    if (!model.mentions(/mcp-session-id/i)) return [];
    const all = new Set(connectCalls(model).flatMap((call) => ownTransportsAt(model, call)));
    return [...all].filter((node) => /mcp-session-id/i.test(node.getText()));
  });
}
