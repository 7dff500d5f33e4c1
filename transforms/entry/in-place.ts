// A route without sessions already builds a server for each request. Where its code cannot be copied into a 2026
// branch, both eras share that code, and part only where the server is connected.
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { styleOf } from '../../src/edit/style.js';
import type { Connection } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import { dispatchesIn, hooksTransport } from '../../src/model/entries/routes.js';
import { assignmentsTo, bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  contains,
  enclosingStatement,
  isFunction,
  isTypeScript,
  outermostAwait,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Branch } from './branch.js';
import { eraTest } from './era-test.js';
import { asFactory } from './extract.js';
import type { Factories } from './factories.js';

/** False, with nothing written, unless the request is handed on right after the server is connected. */
export function openInPlace(
  model: Model,
  draft: Draft,
  statements: ts.Statement[],
  connections: Connection[],
  factories: Factories,
): boolean {
  const [connection, other] = connections;
  const [dispatch, second] = statements.flatMap((statement) => dispatchesIn(model, statement));
  if (!connection?.buildsServer || connection.hasSessions || other || !dispatch || second) return false;
  if (statements.some((statement) => hooksTransport(model, statement))) return false;
  const { call } = connection;
  const [connecting, dispatching] = [enclosingStatement(call), enclosingStatement(dispatch)];
  const branch = new Branch(model, draft, connecting, connections, factories);
  const test = (): string => eraTest(model, draft, [dispatch], connecting);
  const server = receiverOf(call)!;
  // TypeScript forgets inside a function that a variable has been set.
  const isSetLater = isTypeScript(call) && bindingOf(server) && assignmentsTo(bindingOf(server)!).length > 0;
  const factory = (): string => asFactory(model, server, branch.copier.copy(server) + (isSetLater ? '!' : ''));
  const serve = (): string => branch.serveInPlaceOf(dispatch, factory());

  const chained = ts.isPropertyAccessExpression(call.parent) && call.parent.name.text === 'then' && call.parent.parent;
  if (chained && ts.isCallExpression(chained) && chained.arguments.length === 1 && isOnly(dispatch, chained)) {
    // A statement that starts with a bracket would run on from a line with no semicolon.
    draft.wrap(
      chained,
      `${chained.getStart() === connecting.getStart() ? 'void ' : ''}(${test()} ? ${serve()} : `,
      ')',
    );
    return true;
  }
  const siblings: readonly ts.Node[] = ts.isBlock(connecting.parent) ? connecting.parent.statements : [];
  const isNext = siblings.length > 0 && siblings[siblings.indexOf(connecting) + 1] === dispatching;
  if (!isNext || outermostAwait(call).parent !== connecting || outermostAwait(dispatch).parent !== dispatching)
    return false;
  const served = branch.copier.copy(dispatching, new Map([[dispatch, serve()]]));
  const head = code(connecting)`if (${test()}) {\n  ${served}\n} else {`;
  draft.replaceRange(connecting, connecting.getStart(), connecting.getStart(), `${head}\n${styleOf(call).indent}`);
  draft.indent([dispatching]);
  draft.addAfter(dispatching, '}');
  return true;
}

/** Whether the callback of `.then(…)` does nothing but hand the request on. */
function isOnly(dispatch: ts.Node, then: ts.CallExpression): boolean {
  const callback = then.arguments[0]!;
  if (!isFunction(callback) || !callback.body || !contains(callback, dispatch)) return false;
  const { body } = callback;
  const whole = outermostAwait(dispatch);
  return ts.isBlock(body) ? body.statements.length === 1 && whole.parent === body.statements[0] : whole === body;
}
