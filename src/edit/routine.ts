import { type Routine, sessionIdsIn } from '../model/lifecycle.js';
import type { Model } from '../model/model.js';
import { findOwn, isAwait, outermost } from '../model/syntax.js';
import { ts } from '../model/typescript.js';
import { code, copyOf } from './code.js';

/** A routine as a callback, with `key` wherever it had the session id. */
export function routineCallback(model: Model, { statements }: Routine, key: string, copyWith = copyOf): string {
  const write = code(statements[0]!);
  const lines = statements.map((statement) => {
    const copy = copyWith(statement, new Map(sessionIdsIn(model, statement).map((id) => [outermost(id), key])));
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
