// Properties and items: of objects, arrays, modules and a package's values.
import {
  PRIMITIVE,
  type Value,
  external,
  externalItem,
  externalMember,
  isContainer,
  isMap,
  valueOf,
} from '../flow/values.js';
import { callOf } from '../syntax/calls.js';
import { isExportsObject } from '../syntax/exports.js';
import { indexOf } from '../syntax/file-index.js';
import { type Access, isFunction, nameOf, valueOfProperty } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { addRestItems } from './arguments.js';
import { COLLECTION_METHODS, COMMON_METHODS, PRIMITIVE_METHODS } from './built-ins.js';
import { addClassMember, addMatchingMembers } from './classes.js';
import type { Graph, Values } from './graph.js';
import { ENTRY, ITEM, ITERATED, KEYS, type Key, isItem } from './keys.js';
import { addExported } from './modules.js';
import type { Write } from './moves.js';

export const MANY_OWNERS = 48;

export function addAccess(graph: Graph, out: Values, access: Access): void {
  const name = nameOf(access);
  if (name === 'exports' && isExportsObject(access)) return out.add(valueOf('module', access.getSourceFile()));
  if (ts.isElementAccessExpression(access) && addWellKnown(graph, out, access.argumentExpression)) return;
  const isCalled = name !== undefined && callOf(access) !== undefined;
  const owners = graph.values(access.expression);
  const addMemberOf = memberAdder(graph, out, owners, name);
  out.from(owners, (owner) => {
    const method = isCalled ? builtInMethod(owner, name) : undefined;
    if (method) out.add(method);
    if (isCalled && (owner.kind === 'data' || owner.kind === 'primitive' || owner.kind === 'string')) {
      // A schema may have turned JSON into an object with methods of its own.
      if (!method && owner.kind === 'data') out.addUnknown(access, 'outside-caller');
    } else if (owner.kind === 'instance' && name === undefined) addMatchingMembers(graph, out, owner, access);
    else if (access.expression.kind === ts.SyntaxKind.SuperKeyword && owner.kind !== 'external')
      out.include(graph.inherited(owner, name));
    else addMemberOf(owner);
  });
}

/** Returns true if the key is a literal that the plug-in knows, so that nothing else need be traced. */
export function addWellKnown(graph: Graph, out: Values, key: ts.Node): boolean {
  const { hint, valueAt } = graph.plugin.wellKnownKeys;
  if (!hint.test(key.getSourceFile().text.slice(key.pos, key.end))) return false;
  graph.values(key).each((text) => {
    const value = text.kind === 'string' ? valueAt(text.node.text) : undefined;
    if (value) out.add(value);
  });
  return ts.isStringLiteralLike(key) && valueAt(key.text) !== undefined;
}

function builtInMethod(owner: Value, name: string): Value | undefined {
  const named = (type: string): Value => external('builtin', `${type}.${name}`);
  const isCommon = COMMON_METHODS.has(name);
  switch (owner.kind) {
    case 'external':
      return undefined;
    case 'array':
    case 'derived':
      return isCommon || COLLECTION_METHODS.has(name) || name in Array.prototype ? named('Array') : undefined;
    case 'string':
    case 'primitive':
      return isCommon || PRIMITIVE_METHODS.has(name) ? named('String') : undefined;
    case 'data':
      return isCommon || PRIMITIVE_METHODS.has(name) || COLLECTION_METHODS.has(name) ? named('Data') : undefined;
    default:
      return isCommon && !declares(owner, name) ? named('Object') : undefined;
  }
}

function declares(owner: Value, name: string): boolean {
  const members = owner.kind === 'object' ? owner.node.properties : owner.kind === 'instance' ? owner.node.members : [];
  return members.some((member) => nameOf(member) === name);
}

/**
 * A write to the rows of a table may hit any of them, so a cell for each row would hold all that is written, and hand
 * it to each reader again. Many literals therefore share one cell.
 */
export function memberAdder(graph: Graph, out: Values, owners: Values, key: Key): (owner: Value) => void {
  let literals = 0;
  return (owner) => {
    if (!isLiteral(owner) || ++literals <= MANY_OWNERS) return addMember(graph, out, owner, key);
    if (literals === MANY_OWNERS + 1)
      out.include(graph.keyed('rows', owners, key === ITERATED ? ITEM : key, owners.at, fillRows));
  };
}

function fillRows(graph: Graph, out: Values, owners: Values, key: Key): void {
  const seen = new Set<Write>();
  owners.each((owner) => isLiteral(owner) && fillMember(graph, out, owner, key, seen));
}

function isLiteral({ kind }: Value): boolean {
  return kind === 'object' || kind === 'array';
}

/** Values that hold nothing of the project's need no cell. */
export function addMember(graph: Graph, out: Values, owner: Value, wanted: Key): void {
  const key = wanted === ITERATED && !isMap(owner) ? ITEM : wanted;
  if (owner.kind === 'primitive' || owner.kind === 'string') {
    if (isItem(key) || key === 'length') out.add(PRIMITIVE);
  } else if (owner.kind === 'external' && !isContainer(owner) && !isItem(key)) {
    out.add(key === KEYS ? PRIMITIVE : externalMember(owner, key!));
    if (graph.program.targetsNamed(key!).length > 0) out.include(graph.stored(owner, key));
  } else out.include(graph.member(owner, key));
}

export function fillMember(graph: Graph, out: Values, owner: Value, key: Key, seen?: Set<Write>): void {
  if (owner.kind === 'class' || owner.kind === 'instance') return addClassMember(graph, out, owner, key);
  if (owner.kind === 'module') {
    if (key !== undefined && indexOf(owner.node).exportObjects.length > 0) out.include(graph.stored(owner, key));
    return addExported(graph, out, owner.node, key);
  }
  const isList = owner.kind === 'array' || owner.kind === 'derived' || owner.kind === 'data';
  if (isList && (key === 'length' || key === KEYS)) return out.add(PRIMITIVE);
  if (owner.kind === 'external') out.include(graph.stored(owner, key));
  else if (key !== ITEM || owner.kind !== 'object') graph.addStored(out, owner, key, seen);
  switch (owner.kind) {
    case 'data':
      return out.add(owner);
    case 'external':
      if (key === 'size' || key === 'length') out.add(PRIMITIVE);
      else if (!isItem(key)) {
        if (COLLECTION_METHODS.has(key!) || COMMON_METHODS.has(key!)) out.add(externalMember(owner, key!));
      } else if (!isContainer(owner) && (key === ITEM || !key?.startsWith('['))) out.add(externalItem(owner));
      return;
    case 'object':
      return addProperty(graph, out, owner.node, key);
    case 'array':
      return itemsAt(owner.node.elements, key).forEach((item) => out.include(graph.values(item)));
    case 'derived':
      return isItem(key) ? addRestItems(graph, out, owner.from, key) : undefined;
    case 'enum':
      for (const member of owner.node.members.filter((each) => key === undefined || nameOf(each) === key)) {
        if (member.initializer) out.include(graph.values(member.initializer));
        else out.add(PRIMITIVE);
      }
      return;
    case 'function':
      if (key === 'name' || key === 'length') out.add(PRIMITIVE);
      else if (key === 'prototype') out.addUnknown(owner.node, 'unsupported');
  }
}

function itemsAt(elements: readonly ts.Expression[], key: Key): readonly ts.Expression[] {
  if (!isItem(key) || key === ENTRY) return [];
  const index = Number(key);
  return Number.isNaN(index) || elements.some(ts.isSpreadElement) ? elements : elements.slice(index, index + 1);
}

function addProperty(graph: Graph, out: Values, { properties }: ts.ObjectLiteralExpression, key: Key): void {
  if (key?.startsWith('[') || key?.startsWith('@')) {
    const iterator = properties.find(({ name }) => name?.getText().startsWith('[Symbol.'));
    return iterator && out.addUnknown(iterator, 'unsupported');
  }
  for (const property of properties.toReversed()) {
    const name = nameOf(property);
    if (ts.isSpreadAssignment(property)) graph.addMembers(out, graph.values(property.expression), key);
    else if (key === undefined || name === undefined || name === key)
      addDeclared(graph, out, valueOfProperty(property));
    // It hides all that come before it.
    if (key !== undefined && name === key && !ts.isSetAccessor(property)) return;
  }
}

/** The value of a property, a method or an accessor. */
function addDeclared(graph: Graph, out: Values, member: ts.Node): void {
  if (ts.isGetAccessor(member) && isFunction(member)) out.include(graph.returned(member));
  else if (!ts.isAccessor(member)) out.include(graph.values(member));
}
