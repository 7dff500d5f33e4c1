// Members of classes and instances. One value stands for all the instances of a class.
import { type Value, externalResult, valueOf } from '../flow/values.js';
import { type Field, assignmentsThroughThis, baseExpressionOf, classExtending, fieldsOf } from '../syntax/classes.js';
import { assignmentsTo, bindingOf } from '../syntax/scope.js';
import { type Access, hasModifier, isFunction, nameOf, unwrap } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Graph, Values } from './graph.js';
import { ITEM, type Key } from './keys.js';
import { addType, addTypeIfUntraced, isPrimitiveType } from './types.js';

export type OfClass = Value & { kind: 'class' | 'instance' };

export function isOfClass(value: Value): value is OfClass {
  return value.kind === 'class' || value.kind === 'instance';
}

/** `this.member` in a base class may be what any subclass puts in its place. */
export function addClassMember(graph: Graph, out: Values, owner: OfClass, key: Key): void {
  if (key === 'prototype' && owner.kind === 'class') return out.add(valueOf('instance', owner.node));
  if (key === 'constructor') return out.add(valueOf('class', owner.node));
  out.include(graph.inherited(owner, key));
  if (owner.kind === 'instance') graph.descendants(owner).each((each) => addOwn(graph, out, each as OfClass, key));
}

export function fillInherited(graph: Graph, out: Values, owner: Value, key: Key): void {
  if (!isOfClass(owner)) return;
  addOwn(graph, out, owner, key);
  const declared = key === undefined ? [] : declaredIn(owner, key);
  if (declared.some(isFunction)) return;
  const isOwn =
    declared.some((field) => !hasModifier(field, ts.SyntaxKind.DeclareKeyword)) ||
    (key !== undefined && assignmentsThroughThis(owner.node).has(key));
  const inherit = (value: Value): void => {
    // A package's class would seem to have every name.
    const isGuess = value.kind === 'external' && value.site && ts.isClassLike(value.site);
    if (!(isOwn && isGuess && value.path.endsWith(`.${key}`))) out.add(value);
  };
  const bases = basesOf(graph, owner);
  out.from(bases, (base) => {
    if (isOfClass(base)) out.from(graph.inherited(base, key), inherit);
  });
  if (!isOwn) graph.addMembers(out, graph.once('foreign bases', bases, owner.node, fillForeign), key);
}

function fillForeign(_: Graph, out: Values, bases: Values): void {
  bases.each((base) => base.kind === 'external' && out.add(base));
}

function addOwn(graph: Graph, out: Values, owner: OfClass, key: Key): void {
  out.include(graph.stored(owner, key));
  if (key === ITEM && owner.node.members.some(({ name }) => name?.getText().startsWith('[Symbol.')))
    out.addUnknown(owner.node, 'unsupported');
  for (const field of declaredIn(owner, key)) {
    if (ts.isPropertyDeclaration(field)) {
      if (field.initializer) out.include(graph.values(field.initializer));
      else if (!assignmentsThroughThis(owner.node).has(nameOf(field))) addUnassigned(graph, out, field);
      if (!isPrimitiveType(field.type)) addTypeIfUntraced(graph, out, field.type);
    } else if (ts.isGetAccessor(field) && isFunction(field)) out.include(graph.returned(field));
    else if (ts.isParameter(field) || (ts.isMethodDeclaration(field) && field.body)) out.include(graph.values(field));
  }
}

/** Something outside the class, such as a decorator, fills it in. */
function addUnassigned(graph: Graph, out: Values, field: ts.PropertyDeclaration): void {
  if (field.type) addType(graph, out, field.type);
  if (field.modifiers?.some(ts.isDecorator)) out.addUnknown(field, 'outside-caller');
}

export function declaredIn({ kind, node }: OfClass, key: Key): Field[] {
  return fieldsOf(node).filter(
    (field) =>
      (key === undefined ? !ts.isConstructorDeclaration(field) : nameOf(field) === key) &&
      hasModifier(field, ts.SyntaxKind.StaticKeyword) === (kind === 'class'),
  );
}

/** The classes that a class extends, or instances of them for an instance. */
export function basesOf(graph: Graph, owner: OfClass): Values {
  return graph.once('bases', owner, owner.node, fillBases);
}

function fillBases(graph: Graph, out: Values, { kind, node }: OfClass): void {
  const expression = baseExpressionOf(node);
  if (!expression) return;
  out.from(graph.values(expression), (base) => {
    if (base.kind === 'class') out.add(valueOf(kind, base.node));
    else if (base.kind === 'external') out.add(kind === 'class' ? base : externalResult(base, node));
    else if (base.kind === 'function') out.addUnknown(expression, 'unsupported');
  });
}

export function fillAncestors(graph: Graph, out: Values, value: Value): void {
  if (!isOfClass(value)) return;
  out.from(basesOf(graph, value), (base) => {
    out.add(base);
    if (isOfClass(base)) out.include(graph.ancestors(base));
  });
}

export function fillDescendants(graph: Graph, out: Values, value: Value): void {
  if (!isOfClass(value)) return;
  graph.uses(valueOf('class', value.node)).each((use) => {
    const subclass = classExtending(use);
    if (!subclass) return;
    out.add(valueOf(value.kind, subclass));
    out.include(graph.descendants(valueOf(value.kind, subclass)));
  });
}

/** `this[key]`, where the key is worked out as the program runs. */
export function addMatchingMembers(graph: Graph, out: Values, owner: OfClass, access: Access): void {
  const pattern = new RegExp(`^${patternOf((access as ts.ElementAccessExpression).argumentExpression)}$`);
  const addNamesOf = (relative: Value): void => {
    if (!isOfClass(relative)) return;
    for (const name of [...fieldsOf(relative.node).map(nameOf), ...assignmentsThroughThis(relative.node).keys()])
      if (name !== undefined && pattern.test(name)) out.include(graph.member(owner, name));
  };
  addNamesOf(owner);
  out.from(graph.ancestors(owner), addNamesOf);
  graph.descendants(owner).each(addNamesOf);
  out.include(graph.stored(owner, undefined));
}

/** The fixed parts of a key such as `${name}Tool` or 'on' + name, as the source of a regular expression. */
function patternOf(key: ts.Node, depth = 0): string {
  const node = unwrap(key);
  const fixed = ({ text }: { text: string }): string => text.replace(/\W/g, '.');
  if (ts.isStringLiteralLike(node)) return fixed(node);
  if (ts.isTemplateExpression(node))
    return [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(fixed).join('.*');
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken)
    return patternOf(node.left, depth) + patternOf(node.right, depth);
  const binding = depth === 0 ? bindingOf(node) : undefined;
  const source = binding && ts.isVariableDeclaration(binding.declaration) && binding.declaration.initializer;
  return source && assignmentsTo(binding).length === 0 ? patternOf(source, depth + 1) : '.*';
}
