// Contexts that are taken apart by a pattern: `({ signal, sessionId }) => …` and `const { signal } = extra`.
import { code } from '../../src/edit/code.js';
import { styleOf } from '../../src/edit/style.js';
import { assignmentsTo, bindingOf, isUse } from '../../src/analysis/syntax/scope.js';
import { type FunctionNode, enclosingFunction, findAll, isFunction, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { memberText, moveVariable } from './context-members.js';
import type { Migration } from './migration.js';

/** Members that are always there. The others are narrowed by tests, which holds in a closure only for a variable. */
const ALWAYS_THERE = /^(?:signal|requestId|sendRequest|sendNotification)$/;

/** A name for the context that hides nothing which the function uses, or will use. */
export function contextName(fn: ts.Node, given: ReadonlyMap<ts.Node, string>): string {
  const taken = new Set(
    findAll(fn, ts.isIdentifier)
      .filter((each) => bindingOf(each) ?? isUse(each))
      .map(({ text }) => text),
  );
  for (let outer = fn.parent; outer; outer = outer.parent) taken.add(given.get(outer) ?? '');
  return ['ctx', 'context', 'mcpContext'].find((name) => !taken.has(name)) ?? `ctx${given.size}`;
}

/** The parameter gets a name, and each variable is read from it where it is used, or else declared at the top. */
export function moveParameterPattern(
  migration: Migration,
  pattern: ts.ObjectBindingPattern,
  fn: FunctionNode,
  owner: string,
): void {
  const declared: string[] = [];
  for (const element of pattern.elements) {
    const binding = bindingOf(element.name);
    const isPlain = binding && !element.initializer && assignmentsTo(binding).length === 0;
    const isInClosure = binding?.references.some((use) => enclosingFunction(use) !== fn);
    const isTypeQuery = binding?.references.some((use) => ts.findAncestor(use, ts.isTypeQueryNode));
    if (isPlain && !isTypeQuery && (!isInClosure || ALWAYS_THERE.test(nameOf(element)!)))
      for (const use of binding.references) moveVariable(migration, use, owner, nameOf(element)!);
    else
      declared.push(
        code(
          fn,
        )`${binding && assignmentsTo(binding).length > 0 ? 'let' : 'const'} ${declarator(migration, element, owner)};`,
      );
  }
  const isUsed = findAll(pattern, ts.isBindingElement).some(({ name }) => bindingOf(name)?.references.length);
  migration.replace(pattern, isUsed ? owner : `_${owner}`);
  if (declared.length === 0) return;
  const body = fn.body!;
  if (ts.isBlock(body)) return migration.draft.addBefore(body.statements[0] ?? body, declared.join('\n'));
  const { indent, semicolons } = styleOf(fn);
  migration.draft.wrap(
    body,
    `{\n${[...declared, 'return '].map((line) => indent + line).join('\n')}`,
    `${semicolons ? ';' : ''}\n}`,
  );
}

/** `const { signal, sessionId } = extra` becomes one declaration for each variable. */
export function moveVariablePattern(migration: Migration, declaration: ts.VariableDeclaration, owner: string): void {
  const parts = (declaration.name as ts.ObjectBindingPattern).elements.map((element) =>
    declarator(migration, element, owner),
  );
  const list = declaration.parent as ts.VariableDeclarationList;
  const isAlone = list.declarations.length === 1 && ts.isVariableStatement(list.parent);
  const separator = isAlone ? `${styleOf(list).semicolons ? ';' : ''}\n${list.getText().split(/\W/)[0]} ` : ', ';
  migration.replace(declaration, parts.join(separator));
}

function declarator(migration: Migration, element: ts.BindingElement, owner: string): string {
  const fallback =
    element.initializer &&
    (isFunction(element.initializer) || !ts.isLeftHandSideExpression(element.initializer)
      ? `(${element.initializer.getText()})`
      : element.initializer.getText());
  return `${element.name.getText()} = ${memberText(migration, element, owner, nameOf(element)!)}${fallback ? ` ?? ${fallback}` : ''}`;
}
