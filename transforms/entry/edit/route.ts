// Writes the 2026 branch of a Streamable HTTP route.
import {
  type FunctionNode,
  enclosingFunction,
  enclosingStatement,
  findOwn,
  hasModifier,
  isAwait,
  outermost,
  outermostAwait,
} from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { code, copyOf } from '../../../src/edit/code.js';
import type { Draft } from '../../../src/edit/draft.js';
import { styleOf } from '../../../src/edit/style.js';
import { continuation } from '../../../src/analysis/syntax/control.js';
import type { Model } from '../../../src/model/model.js';
import type { Branch, InPlace } from '../decide/decision.js';
import { factoryFor } from './factory.js';
import { eraTest, serveCall, takesWebRequest } from './serve.js';
import type { Place } from './words.js';

export function addBranch(model: Model, draft: Draft, decision: Branch, isShared: boolean): void {
  const { at } = decision;
  const place = { model, draft, at };
  const { before = '', text } = factoryFor(place, decision, isShared);
  const [test, serve] = [eraTest(place, decision), serveCall(place, decision, text)];
  if (!ts.isStatement(at)) return draft.wrap(at, `(${test} ? ${serve} : `, ')');
  const write = code(at);
  const lines = write`
    if (${test}) {
      ${before}
      ${lastLines(place, decision, serve)}
    }
  `;
  if (ts.isBlock(at.parent) || ts.isCaseOrDefaultClause(at.parent)) draft.addBefore(at, `${lines}\n`);
  else draft.wrap(at, `${lines} else `, '');
}

/** Serves the request and leaves the route, as the route itself would. */
function lastLines(place: Place, decision: Branch | InPlace, serve: string): string[] {
  const { at } = place;
  const [write, fn] = [code(at), enclosingFunction(at)!];
  const keyword = awaitIn(fn);
  const returnsValues = findOwn(fn, ts.isReturnStatement).some(
    ({ expression }) =>
      expression && expression.pos <= decision.dispatch.pos && decision.dispatch.end <= expression.end,
  );
  if (!takesWebRequest(place, decision) && !returnsValues)
    return [write`${keyword ?? 'void'} ${serve};`, write`return;`];
  const isInTry = ts.findAncestor(at.parent, (each) => (each === fn ? 'quit' : ts.isTryStatement(each)));
  return [write`return ${isInTry && keyword ? `${keyword} ` : ''}${serve};`];
}

/** A compiler turns an async function into a generator. */
function awaitIn(fn: FunctionNode): 'await' | 'yield' | undefined {
  return hasModifier(fn, ts.SyntaxKind.AsyncKeyword) ? 'await' : fn.asteriskToken ? 'yield' : undefined;
}

export function openInPlace(model: Model, draft: Draft, decision: InPlace, isShared: boolean): void {
  const { shape, dispatch, connection } = decision;
  const [connecting, dispatching] = [enclosingStatement(connection.call), enclosingStatement(dispatch)];
  const place = { model, draft, at: shape === 'apart' ? dispatching : connecting };
  const { before = '', text } = factoryFor(place, decision, isShared, shape === 'adjacent');
  // The body may be read between the two calls, and both must take the same side.
  const [test, serve] = [eraTest(place, decision, shape !== 'apart'), serveCall(place, decision, text)];
  const write = code(connecting);

  if (shape === 'chained') {
    const chain = connection.call.parent.parent;
    // A statement that starts with a bracket would run on from a line with no semicolon.
    const isUnsafe = chain.getStart() === connecting.getStart() && !styleOf(chain).semicolons;
    return draft.wrap(chain, `${isUnsafe ? ';' : ''}(${test} ? ${serve} : `, ')');
  }
  const isLast =
    ts.isReturnStatement(dispatching) || continuation(dispatching).every((each) => /^return;?$/.test(each.getText()));
  if (shape === 'adjacent' && isLast)
    return draft.addBefore(
      connecting,
      `${write`if (${test}) {\n  ${before}\n  ${lastLines(place, decision, serve)}\n}`}\n`,
    );

  if (shape === 'apart') draft.wrap(connecting, `if (!${test}) `, '');
  if (outermostAwait(dispatch).parent !== dispatching || !ts.isExpressionStatement(dispatching)) {
    const isOperand = isAwait(outermost(dispatch).parent) || ts.isPropertyAccessExpression(dispatch.parent);
    return draft.wrap(dispatch, `${isOperand ? '(' : ''}${test} ? ${serve} : `, isOperand ? ')' : '');
  }
  const first = shape === 'apart' ? dispatching : connecting;
  const head = write`if (${test}) {\n  ${before}\n  ${copyOf(dispatching, new Map([[dispatch, serve]]))}\n} else {`;
  draft.replaceRange(first, first.getStart(), first.getStart(), `${head}\n${styleOf(first).indent}`);
  if (first !== dispatching) draft.indent([dispatching]);
  draft.addAfter(dispatching, '}');
}
