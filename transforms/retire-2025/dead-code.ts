// Removes statements, and then the declarations that only they used.
import { type Draft, startWithComments } from '../../src/edit/draft.js';
import { statementRemoval } from '../../src/edit/removal.js';
import { effectsOf } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { declaredBindings, freeBindings } from '../../src/analysis/syntax/scope.js';
import {
  contains,
  enclosingStatement,
  hasModifier,
  isStatementList,
  pathOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

/** `gone` is code that other edits take out. Returns all that goes. */
export function removeWithDependencies(model: Model, draft: Draft, statements: ts.Node[], gone: ts.Node[]): ts.Node[] {
  const removed = new Set([...statements, ...gone]);
  const isRemoved = (node: ts.Node): boolean => [...removed].some((each) => contains(each, node));
  for (let size = -1; size !== removed.size;) {
    size = removed.size;
    for (const { declaration } of [...removed].flatMap((node) => [...freeBindings(node)])) {
      const statement = enclosingStatement(declaration);
      const declared = declaredBindings(statement);
      const isUnused = declared.every(({ references }) =>
        references.every((use) => isRemoved(use) || contains(statement, use)),
      );
      if (
        isUnused &&
        declared.some((each) => each.declaration === declaration) &&
        isRemovable(model, statement) &&
        !isRemoved(statement)
      )
        removed.add(statement);
    }
  }

  const outer = [...removed].filter(
    (node) => !gone.includes(node) && ![...removed].some((other) => other !== node && contains(other, node)),
  );
  for (const first of outer) {
    const siblings: readonly ts.Node[] = isStatementList(first.parent) ? first.parent.statements : [first];
    if (outer.includes(siblings[siblings.indexOf(first) - 1]!)) continue;
    const run = siblings.slice(siblings.indexOf(first));
    const last = run.find((_each, index) => !outer.includes(run[index + 1]!))!;
    const edit = statementRemoval(last, startWithComments(first));
    // No blank line is left before a closing brace.
    const gap =
      last === siblings.at(-1)
        ? /(?<=\n)(?:[ \t]*\r?\n)+$/.exec(first.getSourceFile().text.slice(first.pos, edit.start))
        : undefined;
    draft.edit(pathOf(first), { ...edit, start: edit.start - (gap?.[0].length ?? 0) });
  }
  return [...removed];
}

/** A method of the request, such as `req.get(…)`, has no row, and only reads. */
function changesAnything(model: Model, expression: ts.Node): boolean {
  const { calls, writes } = effectsOf(model).summaryOf(expression, 'now');
  const known = calls.filter(({ unknown }) => unknown?.reason !== 'outside-caller');
  return known.some(({ row }) => row.outside === 'writes') || writes.some(({ place }) => !ts.isParameter(place));
}

function isRemovable(model: Model, statement: ts.Statement): boolean {
  if (hasModifier(statement, ts.SyntaxKind.ExportKeyword)) return false;
  if (!ts.isVariableStatement(statement)) return true;
  // The planner drops an unused `require` as it does an import.
  if (/\brequire\(/.test(statement.getText())) return false;
  const { declarations } = statement.declarationList;
  return declarations.every(
    ({ initializer }) =>
      !initializer ||
      ts.isFunctionLike(initializer) ||
      ts.isNewExpression(initializer) ||
      !changesAnything(model, initializer),
  );
}
