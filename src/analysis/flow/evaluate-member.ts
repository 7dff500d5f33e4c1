// Properties of values: of objects, classes, modules and collections.
import { asyncBodyOf, resultsOfCalling } from './evaluate-call.js';
import { valuesOfType } from './evaluate.js';
import { exportsOf } from '../syntax/exports.js';
import type { Flow } from './flow.js';
import {
  findAll,
  hasModifier,
  isAccess,
  isAssignment,
  isFunction,
  nameOf,
  returnedExpressions,
  valueOfProperty,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type Value, externalMember, externalResult, valueOf } from './values.js';

/** A property by name. Without a name, any property or item. */
export function memberOf(flow: Flow, owner: Value, name: string | undefined): Value[] {
  return flow.cachedMember(owner, name, () => [...declared(flow, owner, name), ...flow.storedIn(owner, name)]);
}

function declared(flow: Flow, owner: Value, name: string | undefined): Value[] {
  const isItem = name === undefined || /^\d+$/.test(name);
  switch (owner.kind) {
    case 'external':
      return isItem ? [] : [externalMember(owner, name)];
    case 'derived':
      return isItem ? owner.items() : [];
    case 'array': {
      if (!isItem) return [];
      const { elements } = owner.node;
      const chosen =
        name === undefined || elements.some(ts.isSpreadElement) ? elements : elements.slice(+name, +name + 1);
      return chosen.flatMap((item) => flow.items(item));
    }
    case 'object':
      return owner.node.properties.flatMap((property) => {
        if (ts.isSpreadAssignment(property)) return flow.members(property.expression, name);
        const key = nameOf(property);
        return name === undefined || key === undefined || key === name
          ? valuesOfMember(flow, valueOfProperty(property))
          : [];
      });
    case 'cell':
      return name === 'value' ? resultsOfCalling(flow, owner.node.arguments[1]!) : [];
    case 'enum':
      return owner.node.members.flatMap((member) =>
        nameOf(member) === name && member.initializer ? flow.values(member.initializer) : [],
      );
    case 'module':
      return exported(flow, owner.node, name);
    case 'class':
    case 'instance':
      return classMember(flow, owner, name);
    default:
      return [];
  }
}

function exported(flow: Flow, file: ts.SourceFile, name: string | undefined): Value[] {
  const { named, whole } = exportsOf(file);
  const own = name === undefined ? [...named.values()].flat() : named.get(name);
  if (own && name !== undefined) return own.flatMap((node) => flow.values(node));
  // The default import of a CommonJS file is its `module.exports`.
  if (name === 'default') return [valueOf('module', file)];
  const inherited = whole.flatMap((node) => flow.members(node, name));
  // `export *` from a package would seem to have every name, so the project's own files speak first.
  const local = inherited.filter((value) => value.kind !== 'external');
  return [
    ...(own ?? []).flatMap((node) => flow.values(node)),
    ...(local.length > 0 && name !== undefined ? local : inherited),
  ];
}

function valuesOfMember(flow: Flow, member: ts.Node): Value[] {
  if (ts.isGetAccessor(member)) return returnedExpressions(member).flatMap((value) => flow.values(value));
  if (!ts.isPropertyDeclaration(member)) return ts.isSetAccessor(member) ? [] : flow.values(member);
  return member.initializer ? flow.values(member.initializer) : [];
}

function classMember(flow: Flow, owner: Value & { kind: 'class' | 'instance' }, name: string | undefined): Value[] {
  const isStatic = owner.kind === 'class';
  const members = fieldsOf(owner.node).filter(
    (member) =>
      (name === undefined ? !ts.isConstructorDeclaration(member) : nameOf(member) === name) &&
      hasModifier(member, ts.SyntaxKind.StaticKeyword) === isStatic,
  );
  const assigned = name === undefined ? [] : (assignmentsThroughThis(owner.node).get(name) ?? []);
  const values = [...members, ...assigned.map(({ right }) => right)].flatMap((node) => valuesOfMember(flow, node));
  if (values.length === 0) {
    values.push(
      ...members.flatMap((member) =>
        ts.isPropertyDeclaration(member) && member.type ? valuesOfType(flow, member.type) : [],
      ),
    );
    values.push(...basesOf(flow, owner.node, isStatic).flatMap((base) => memberOf(flow, base, name)));
  }
  return values;
}

/** What subclasses put in the place of a member, for `this.member` in their base. */
export function overridesOf(flow: Flow, node: ts.ClassLikeDeclaration, name: string | undefined): Value[] {
  return flow
    .subclassesOf(node)
    .flatMap((subclass) => [
      ...subclass.members.filter((member) => nameOf(member) === name).flatMap((member) => valuesOfMember(flow, member)),
      ...overridesOf(flow, subclass, name),
    ]);
}

/** Members, and the constructor parameters that TypeScript makes into fields. */
export function fieldsOf(node: ts.ClassLikeDeclaration): (ts.ClassElement | ts.ParameterDeclaration)[] {
  const parameters = node.members.filter(ts.isConstructorDeclaration).flatMap((each) => [...each.parameters]);
  return [...node.members, ...parameters.filter((each) => ts.isParameterPropertyDeclaration(each, each.parent))];
}

const thisAssignments = new WeakMap<ts.Node, Map<string | undefined, ts.BinaryExpression[]>>();

export function assignmentsThroughThis(node: ts.ClassLikeDeclaration): Map<string | undefined, ts.BinaryExpression[]> {
  let byName = thisAssignments.get(node);
  if (byName) return byName;
  thisAssignments.set(node, (byName = new Map()));
  for (const assignment of findAll(node, isAssignment)) {
    const { left } = assignment;
    if (!isAccess(left) || left.expression.kind !== ts.SyntaxKind.ThisKeyword) continue;
    byName.set(nameOf(left), [...(byName.get(nameOf(left)) ?? []), assignment]);
  }
  return byName;
}

/** The classes that a class extends, or instances of them. */
export function basesOf(flow: Flow, node: ts.ClassLikeDeclaration, isStatic: boolean): Value[] {
  const parent = node.heritageClauses?.find((clause) => clause.token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
  const bases = parent ? flow.values(parent.expression) : [];
  if (isStatic) return bases;
  return bases.flatMap((base): Value[] => {
    if (base.kind === 'class') return [valueOf('instance', base.node)];
    return base.kind === 'external' ? [externalResult(base, node)] : [];
  });
}

/** The value of `this` or `super`. */
export function thisOf(flow: Flow, keyword: ts.Node): Value[] {
  const member = ts.findAncestor(
    keyword,
    (node) => ts.isClassElement(node) || (isFunction(node) && !ts.isArrowFunction(node)),
  );
  if (!member) return [];
  const owner = ts.isPropertyAssignment(member.parent) ? member.parent.parent : member.parent;
  if (ts.isObjectLiteralExpression(owner)) return [valueOf('object', owner)];
  // A compiler turns an async body into a generator and passes it `this` as the first argument.
  if (ts.isCallExpression(owner) && member === asyncBodyOf(owner)) return thisOf(flow, owner);
  if (!ts.isClassLike(owner)) return [];
  const isStatic = hasModifier(member, ts.SyntaxKind.StaticKeyword);
  if (keyword.kind === ts.SyntaxKind.ThisKeyword) return [valueOf(isStatic ? 'class' : 'instance', owner)];
  return basesOf(flow, owner, isStatic || ts.isCallExpression(keyword.parent));
}
