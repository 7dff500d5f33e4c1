// A route without sessions already does all its work for each request. Both eras run it, and part only where the
// server meets the transport.
import { bindingOf } from '../../../src/analysis/syntax/scope.js';
import {
  calledName,
  contains,
  enclosingFunction,
  enclosingStatement,
  isFunction,
  outermostAwait,
  receiverOf,
  unwrap,
} from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { type Connection, dispatchesOf } from '../../../src/model/entries/entries.js';
import { isQuiet } from '../../../src/model/entries/quiet.js';
import { relocate } from '../../../src/model/entries/relocation.js';
import { isForOtherVerbs } from '../../../src/model/entries/routes.js';
import { SessionCode } from '../../../src/model/entries/session-code.js';
import type { Model } from '../../../src/model/model.js';
import type { InPlace, PartProof } from './decision.js';
import { optionsOf } from './options.js';

/** Undefined unless this part makes a transport, connects it and hands the request to it, all by itself. */
export function decideInPlace(model: Model, part: ts.Node[], connections: Connection[]): PartProof | undefined {
  const isOwn = (node: ts.Node): boolean => part.some((each) => contains(each, node));
  const [connection, other] = connections.filter(({ call }) => isOwn(call));
  if (!connection || other || connection.hasSessions) return undefined;
  const { call, transports } = connection;
  const [dispatch, second] = dispatchesOf(model, connection).filter((each) => isOwn(each) && !isForOtherVerbs(each));
  const transport = bindingOf(unwrap(call.arguments[0]!));
  const shape = dispatch && !second && shapeOf(model, call, dispatch);
  if (!shape || !transport || transports.length !== 1 || bindingOf(unwrap(receiverOf(dispatch)!)) !== transport)
    return undefined;
  if (enclosingFunction(transports[0]!) !== enclosingFunction(call)) return undefined;

  // A 2026 request makes the transport too, and leaves it unused. Its hooks must do nothing that the request needs.
  const session = new SessionCode(model).proveTransports(transports);

  const move = {
    at: enclosingStatement(shape === 'apart' ? dispatch : call),
    skipped: new Set<ts.Node>(),
    given: new Map(),
  };
  const server = relocate(receiverOf(call)!, move);
  const request = dispatch.arguments.map((each) => relocate(each, move));
  if ([server, ...request].some(({ lost }) => lost)) return undefined;
  const { options, stops } = optionsOf(model, session.transports, move);
  const build = { server, code: [server.node] };
  return {
    decisions: [{ kind: 'in-place', shape, connection, dispatch, request, build, options }],
    stops: [...session.stops, ...stops],
    skipped: [...session.read, dispatch],
  };
}

function shapeOf(model: Model, connect: ts.CallExpression, dispatch: ts.CallExpression): InPlace['shape'] | undefined {
  const [first, last] = [enclosingStatement(connect), enclosingStatement(dispatch)];
  const then = connect.parent.parent;
  if (ts.isCallExpression(then) && calledName(then) === 'then' && contains(then, dispatch)) {
    const [callback, onFailure] = then.arguments;
    const body = callback && isFunction(callback) && !onFailure ? callback.body! : undefined;
    const steps = body && ts.isBlock(body) ? body.statements.filter((each) => !isQuiet(model, each)) : [body];
    return steps.length === 1 && [outermostAwait(dispatch), outermostAwait(dispatch).parent].includes(steps[0]!)
      ? 'chained'
      : undefined;
  }
  const isStatement = (call: ts.Node, statement: ts.Node): boolean =>
    outermostAwait(call).parent === statement &&
    (ts.isExpressionStatement(statement) || ts.isReturnStatement(statement));
  if (
    !isStatement(connect, first) ||
    !ts.isBlock(first.parent) ||
    !contains(first.parent, last) ||
    last.pos < first.end
  )
    return undefined;
  const isNext = first.parent.statements[first.parent.statements.indexOf(first) + 1] === last;
  if (isNext && isStatement(dispatch, last)) return 'adjacent';
  return enclosingFunction(dispatch) === enclosingFunction(connect) ? 'apart' : undefined;
}
