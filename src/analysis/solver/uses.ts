// Where a value first appears. From there, steps.ts follows it forwards.
import { type External, type Value, external, isContainer, valueOf } from '../flow/values.js';
import { callOf, thisScopeOf } from '../syntax/calls.js';
import { baseExpressionOf } from '../syntax/classes.js';
import { indexOf } from '../syntax/file-index.js';
import { bindingOf } from '../syntax/scope.js';
import { hasModifier, isFunction, nameOf } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { OfClass } from './classes.js';
import type { Graph, Nodes } from './graph.js';
import { followExport, namesImportedFrom, startModule } from './modules.js';
import { intoField, intoParameter, intoReturn } from './destinations.js';
import { step } from './steps.js';
import { instanceOf, typedBy } from './types.js';

const Kind = ts.SyntaxKind;

export function fillUses(graph: Graph, out: Nodes, value: Value): void {
  if (value.kind === 'function' && ts.isConstructorDeclaration(value.node))
    return addConstructions(graph, out, value.node);
  out.each((use) => step(graph, out, value, use));
  if (value.kind !== 'module') shareLooseThis(graph, out.at);
  switch (value.kind) {
    case 'module':
      return startModule(graph, out, value.node);
    case 'class':
      startDeclaration(graph, out, value.node);
      return startKeywords(graph, out, value);
    case 'instance':
      return startInstance(graph, out, value);
    case 'function':
    case 'enum':
      return startDeclaration(graph, out, value.node);
    case 'external':
      return startExternal(graph, out, value);
    case 'derived':
      if (!isFunction(value.from)) return out.add(value.from);
      return keywordsOf(value.from).forEach((each) => ts.isIdentifier(each) && out.add(each));
    case 'data':
      out.include(graph.reads(value, undefined));
      return out.add(value.node);
    case 'primitive':
      return;
    default:
      return out.add(value.node);
  }
}

function startDeclaration(graph: Graph, out: Nodes, node: ts.NamedDeclaration): void {
  const name = node.name && bindingOf(node.name)?.declaration.name;
  if (name) out.add(name);
  if (isDecorated(node)) out.addUnknown(node, 'escapes');
  if (ts.isAccessor(node)) out.addUnknown(node, 'unsupported');
  else if (!ts.isMethodDeclaration(node)) {
    if (ts.isExpression(node)) out.add(node);
    else followExport(graph, out, node);
  } else if (ts.isClassLike(node.parent)) {
    intoField(graph, out, node);
    if (!hasModifier(node, Kind.PrivateKeyword)) addCallsFromBase(graph, out, node.parent);
  } else out.include(graph.reads(valueOf('object', node.parent), nameOf(node)));
}

function isDecorated(node: ts.Node): boolean {
  return (node as ts.HasDecorators).modifiers?.some(ts.isDecorator) ?? false;
}

/** A package's class may call any method of its subclass. */
function addCallsFromBase(graph: Graph, out: Nodes, owner: ts.ClassLikeDeclaration): void {
  const base = baseExpressionOf(owner);
  if (!base) return;
  const ancestors = graph.ancestors(valueOf('class', owner));
  out.from(ancestors, (each) => {
    if (each.kind === 'external' && !graph.plugin.treatmentOf(each) && !/^(?:global|events)$/.test(each.module))
      out.addUnknown(base, 'escapes');
  });
}

/** A constructor is used wherever its class is, and those subclasses that have none of their own. */
function addConstructions(graph: Graph, out: Nodes, constructor: ts.ConstructorDeclaration): void {
  const type = valueOf('class', constructor.parent);
  out.include(graph.uses(type));
  graph.descendants(type).each((subclass) => {
    if (!(subclass as OfClass).node.members.some(ts.isConstructorDeclaration)) out.include(graph.uses(subclass));
  });
}

function startInstance(graph: Graph, out: Nodes, instance: OfClass): void {
  const type = valueOf('class', instance.node);
  startKeywords(graph, out, instance);
  out.from(graph.uses(type), (use) => {
    const call = callOf(use);
    if (call && ts.isNewExpression(call)) out.add(call);
    else if (ts.isPropertyAccessExpression(use.parent ?? use) && nameOf(use.parent) === 'prototype')
      out.add(use.parent);
    startTyped(graph, out, use);
  });
}

/** Where a type may stand in for a value. */
function startTyped(graph: Graph, out: Nodes, typeName: ts.Node): void {
  for (const typed of typedBy(typeName)) {
    if (isFunction(typed)) intoReturn(graph, out, typed);
    else if (ts.isPropertyDeclaration(typed)) intoField(graph, out, typed);
    else if (ts.isVariableDeclaration(typed) || ts.isParameter(typed) || ts.isAssertionExpression(typed))
      out.add(typed);
  }
}

/** `this` in the class, and `super` in its subclasses. */
function startKeywords(graph: Graph, out: Nodes, value: OfClass): void {
  const addFrom = (owner: ts.Node, kind: ts.SyntaxKind): void => {
    for (const keyword of keywordsOf(owner).filter((each) => each.kind === kind)) {
      const scope = thisScopeOf(keyword)!;
      const isClass =
        hasModifier(scope, Kind.StaticKeyword) ||
        ts.isClassStaticBlockDeclaration(scope) ||
        (kind === Kind.SuperKeyword && ts.isCallExpression(keyword.parent));
      if (isClass === (value.kind === 'class')) out.add(keyword);
    }
  };
  addFrom(value.node, Kind.ThisKeyword);
  graph.descendants(value).each((subclass) => {
    const { node } = subclass as OfClass;
    graph.values(baseExpressionOf(node)!).when(valueOf('class', value.node), () => addFrom(node, Kind.SuperKeyword));
  });
}

function keywordsOf(owner: ts.Node): readonly ts.Node[] {
  return indexOf(owner.getSourceFile()).keywords.get(owner) ?? [];
}

/** `this` outside classes is rare, so each is traced backwards and handed to the values that it may be. */
function shareLooseThis(graph: Graph, at: ts.Node): void {
  graph.once('loose this', undefined, at, () => {
    for (const [owner, keywords] of [...graph.program.files].flatMap((file) => [...indexOf(file).keywords])) {
      for (const keyword of ts.isClassLike(owner) ? [] : keywords.filter(({ kind }) => kind === Kind.ThisKeyword))
        graph.values(keyword).each((value) => graph.uses(value).add(keyword));
    }
  });
}

/** What a call makes starts there. Anything else of a package's is looked for by its last name. */
function startExternal(graph: Graph, out: Nodes, value: External): void {
  const { path, site } = value;
  if (site && (isContainer(value) || path.indexOf('()') === path.length - 2)) {
    if (ts.isClassLike(site)) out.include(graph.uses(valueOf('instance', site)));
    else out.add(site);
    return;
  }
  if (!site) startSiteless(graph, out, value);
  const [, name, isResult] = /\.([\w$]+)(\(\))?$/.exec(path) ?? [];
  if (!site) out.addUnknown(out.at, 'unsupported');
  for (const access of name ? graph.program.accessesNamed(name) : []) {
    const use = isResult ? callOf(access) : access;
    if (use) graph.values(use).when(value, () => out.add(use));
  }
}

/** A package's value that the project does not make: it is imported, supplied, assumed, or known by its type. */
function startSiteless(graph: Graph, out: Nodes, value: External): void {
  out.include(graph.assumed(value));
  graph.supplies.each(undefined, ({ fn, values }) => {
    if (values.includes(value)) intoParameter(graph, out, fn, values.indexOf(value));
  });
  // An export may also be taken from a namespace, a call of `require` or a file that exports it again.
  for (const node of /^[\w$]+$/.test(value.path) ? graph.program.takersOf(value.path) : [])
    graph.values(node).when(value, () => out.add(node));
  for (const [name, node] of namesImportedFrom(graph, value.module)) {
    const imported = external(value.module, name);
    if (imported === value) out.add(node);
    if (instanceOf(graph, imported) === value) graph.uses(imported).each((use) => startTyped(graph, out, use));
  }
}
