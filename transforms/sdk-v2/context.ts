// The flat `extra` of SDK 1 becomes the structured context of SDK 2.
import { type Binding, bindingOf, scopeOf } from '../../src/model/scope.js';
import { CONTEXT, isSdk } from '../../src/model/sdk.js';
import { findAll, isFunction, nameOf, walk } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { MEMBERS, readMember } from './context-members.js';
import type { Migration } from './migration.js';
import { untraced } from './rules.js';

export function moveContexts(migration: Migration, file: ts.SourceFile): void {
  const isContext = (node: ts.Node): boolean => isSdk(migration.flow, node, CONTEXT);
  const parameters: ts.ParameterDeclaration[] = [];
  walk(file, (node) => {
    if (ts.isParameter(node) && /^_?extra$/.test(nameOf(node) ?? '') && isContext(node)) parameters.push(node);
    if (
      ts.isObjectBindingPattern(node) &&
      node.elements.some((each) => MEMBERS.has(nameOf(each) ?? '')) &&
      isContext(node.parent)
    )
      movePattern(migration, node);
    if (!ts.isPropertyAccessExpression(node) || !MEMBERS.has(node.name.text) || !isContext(node.expression)) return;
    readMember(migration, node, node.name.text, undefined);
  });
  for (const parameter of parameters) rename(migration, bindingOf(parameter.name)!);
}

/** A name for the context that hides nothing which the function uses. */
function contextName(scope: ts.Node): string {
  const taken = new Set(
    findAll(scope, ts.isIdentifier)
      .filter(bindingOf)
      .map(({ text }) => text),
  );
  return ['ctx', 'context', 'mcpCtx'].find((name) => !taken.has(name)) ?? `ctx${scope.pos}`;
}

function rename(migration: Migration, { name, declaration, references }: Binding): void {
  if (name !== 'extra' || references.length === 0 || ts.isParameterPropertyDeclaration(declaration, declaration.parent))
    return;
  if (contextName(scopeOf(declaration)) !== 'ctx') return;
  for (const node of [declaration.name!, ...references]) if (!migration.gone.has(node)) migration.replace(node, 'ctx');
}

function movePattern(migration: Migration, pattern: ts.ObjectBindingPattern): void {
  const slot = pattern.parent;
  const fn = slot.parent;
  if (
    !ts.isParameter(slot) ||
    !isFunction(fn) ||
    pattern.elements.some((each) => each.dotDotDotToken || each.initializer || !ts.isIdentifier(each.name))
  ) {
    if (pattern.elements.every((each) => nameOf(each) === 'sessionId')) return;
    return migration.report(pattern, untraced('The context is taken apart here.', 'Read its members one by one.'));
  }
  const name = contextName(fn);
  migration.replace(pattern, name);
  for (const element of pattern.elements) {
    for (const reference of bindingOf(element.name)!.references)
      readMember(migration, reference, nameOf(element)!, name);
  }
}
