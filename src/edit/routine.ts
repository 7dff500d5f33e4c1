import { type Routine, connectionParts, sessionIdsIn } from '../model/state/lifecycle.js';
import type { Model } from '../model/model.js';
import { findOwn, isAwait, isTypeScript, outermost } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { code, copyOf } from './code.js';

/** A routine as a callback, with `key` wherever it had the session id, and nothing for its transport and server. */
export function routineCallback(model: Model, { statements }: Routine, key: string, copyWith = copyOf): string {
  const write = code(statements[0]!);
  const lines = statements.map((statement) => {
    const swaps = new Map<ts.Node, string>(sessionIdsIn(model, statement).map((id) => [outermost(id), key]));
    for (const part of connectionParts(model, statement))
      swaps.set(part, `${part.name!.getText()}: undefined${isTypeScript(part) ? '!' : ''}`);
    const copy = copyWith(statement, swaps);
    return ts.isStatement(statement) ? copy : write`${copy};`;
  });
  const isAsync = statements.some((statement) => findOwn(statement, isAwait).length > 0);
  const usesKey = statements.some((statement) => sessionIdsIn(model, statement).length > 0);
  return write`
    ${isAsync ? 'async ' : ''}(${usesKey ? key : ''}) => {
      ${lines}
    }
  `;
}
