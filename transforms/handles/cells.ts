// Variables and fields of a server that is built for each session become one for each client.
import { isReached } from '../../src/model/reach.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { effectsOf, isOurs } from '../../src/model/effects.js';
import { isRunOnce, sessionCodeOf } from '../../src/model/state/session-code.js';
import { holdsServer, initializerOf, placesAt } from '../../src/model/state/session-state.js';
import type { Model } from '../../src/model/model.js';
import type { Place } from '../../src/analysis/effects/trace.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  enclosingFunction,
  enclosingStatement,
  findAll,
  findOwn,
  functionName,
  isAccess,
  isAssignment,
  isAwait,
  isInvocation,
  isTypeScript,
  nameOf,
  outermost,
  pathOf,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { canCopy, copyIntoCell } from './copied-cells.js';
import { NOT_CONVERTED } from './rules.js';

type Declared = ts.VariableDeclaration | ts.PropertyDeclaration;

/** A name that finds the same state in another process, and after the code around it has changed. */
export function stateName(place: ts.Node): string {
  const holder = ts.findAncestor(
    place,
    (node) =>
      ts.isVariableDeclaration(node) ||
      (node === place && canCopy(node)) ||
      ts.isParameter(node) ||
      ts.isPropertyDeclaration(node) ||
      ts.isPropertyAssignment(node) ||
      isAssignment(node) ||
      isInvocation(node.parent),
  )!;
  const own = isAssignment(holder)
    ? (nameOf(holder.left) ?? holder.left.getText())
    : (nameOf(holder) ??
      `${calledName(holder.parent as ts.CallExpression)}(${(holder.parent as ts.CallExpression).arguments.indexOf(holder as ts.Expression)})`);
  const fn = enclosingFunction(place);
  const owner = ts.findAncestor(place, ts.isClassLike)?.name?.text ?? (fn && functionName(fn));
  const file = pathOf(place).replace(/^(?:src|lib|dist|build)\/|\.\w+$/g, '');
  return `${file}:${owner ? `${owner}.` : ''}${own}`;
}

/** `served` holds the functions that run with a client's state in place, and `setUp` those that build a server. */
export function makePerClient(
  model: Model,
  draft: Draft,
  place: Place,
  served: ReadonlySet<FunctionNode>,
  setUp: ReadonlySet<FunctionNode>,
): Report[] {
  const initializer = initializerOf(place);
  const declared =
    (ts.isVariableDeclaration(place) && ts.isIdentifier(place.name)) || ts.isPropertyDeclaration(place)
      ? place
      : undefined;
  if (holdsServer(model, place)) return [NOT_CONVERTED.at(place, 'onServer')];
  if (!declared && !ts.isExpression(place) && !canCopy(place)) return [NOT_CONVERTED.at(place, 'parameter')];
  if (isAccess(place) && !ts.findAncestor(place, ts.isConstructorDeclaration))
    return [NOT_CONVERTED.at(place, 'undeclaredField')];
  if (initializer && findOwn(initializer, isAwait).length > 0) return [NOT_CONVERTED.at(place, 'asynchronous')];
  if (isMadeRepeatedly(model, place, setUp)) return [NOT_CONVERTED.at(place, 'repeated')];

  const uses = usesOf(model, place);
  const unserved = uses.filter((use) => !isReached(served, use));
  const deferred = unserved.filter((use) => !isReached(setUp, use) && runsByItself(model, use));
  if (deferred.length > 0) return deferred.map((use) => NOT_CONVERTED.at(use, 'listener'));

  const isReassigned = uses.some(
    ({ parent }, index) => effectsOf(model).mutationAt(parent)?.target === uses[index] && !ts.isCallExpression(parent),
  );
  // What a request brings, such as `req.user`, may be an object. Handlers would go on changing that of the set-up.
  const source = canCopy(place) ? place.name : initializer;
  const kept = !isReassigned && source && isUntraced(model, source) && unserved.find((use) => escapes(model, use));
  if (kept) return [NOT_CONVERTED.at(kept, 'keptAtSetUp')];

  const name = quoted(place, stateName(place));
  if (canCopy(place) && (!isObjectValued(model, place.name) || !unserved.some((use) => escapes(model, use)))) {
    copyIntoCell(draft, place, `${draft.support(place, 'state', 'perClient')}(${name}`);
    for (const use of uses) draft.wrap(use, '', '.value');
    return [];
  }
  if (canCopy(place)) return [NOT_CONVERTED.at(place, 'keptAtSetUp')];
  const outside = initializer && effectsOf(model).summaryOf(initializer, 'now').outside;
  const isObject =
    initializer !== undefined &&
    isObjectValued(model, initializer) &&
    (outside !== 'fresh' || !ts.isCallExpression(initializer) || model.flow.callees(initializer).length > 0);
  const handedOn = unserved.filter((use) => isReached(setUp, use) && escapes(model, use));
  const part = handedOn.find(
    (use) =>
      isAccess(use.parent) &&
      model.flow.values(use.parent).some(({ kind }) => kind !== 'function' && kind !== 'string'),
  );
  if (part || (isReassigned && isObject && handedOn.length > 0))
    return [NOT_CONVERTED.at(part ?? handedOn[0]!, 'keptAtSetUp')];
  if ((!declared && !isAccess(place)) || (isObject && handedOn.length > 0)) {
    wrapValue(draft, initializer!, `${draft.support(place, 'state', 'perClientObject')}(${name}`, '');
    return [];
  }

  const head = `${draft.support(place, 'state', 'perClient')}${typeArgument(declared, initializer)}(${name}`;
  const isCostly = outside === 'writes';
  if (declared) redeclare(draft, declared, head);
  if (initializer) wrapValue(draft, initializer, head, isCostly ? ', { lazy: true }' : '');
  for (const use of uses) draft.wrap(use, '', '.value');
  return [];
}

function isObjectValued(model: Model, node: ts.Node): boolean {
  return /^(?:object|array|instance|external)$/.test(model.flow.values(node)[0]?.kind ?? '');
}

function isUntraced(model: Model, node: ts.Node): boolean {
  return model.flow.values(node).every(({ kind }) => kind === 'data');
}

function typeArgument(declared: Declared | undefined, initializer: ts.Expression | undefined): string {
  if (declared?.type)
    return `<${declared.type.getText()}${ts.isPropertyDeclaration(declared) && declared.questionToken ? ' | undefined' : ''}>`;
  return declared && isTypeScript(declared) && /^(?:null|undefined|\[\])?$/.test(initializer?.getText() ?? '')
    ? '<any>'
    : '';
}

/** The type moves to the call, and a `let` is no longer assigned. */
function redeclare(draft: Draft, declared: Declared, head: string): void {
  const { name, type, initializer, parent } = declared;
  const nothing = type && !/undefined|any|unknown/.test(head) ? 'undefined!' : 'undefined';
  draft.replaceRange(
    declared,
    name.end,
    initializer?.getStart() ?? (type ?? name).end,
    initializer ? ' = ' : ` = ${head}, () => ${nothing})`,
  );
  if (ts.isVariableDeclarationList(parent) && parent.declarations.length === 1 && parent.flags & ts.NodeFlags.Let) {
    draft.replaceRange(declared, parent.getStart(), parent.getStart() + 'let'.length, 'const');
  }
}

function wrapValue(draft: Draft, value: ts.Expression, head: string, options: string): void {
  const isBraced = value.getText().startsWith('{');
  draft.wrap(value, `${head}, () => ${isBraced ? '(' : ''}`, `${isBraced ? ')' : ''}${options})`);
}

function usesOf(model: Model, place: Place): ts.Node[] {
  if (ts.isVariableDeclaration(place) || canCopy(place)) return bindingOf(place.name)!.references;
  const name = nameOf(place);
  if (name === undefined || (ts.isExpression(place) && !isAccess(place))) return [];
  const files = [...model.flow.files].filter((file) => file.text.includes(name));
  return files
    .flatMap((file) => findAll(file, isAccess))
    .filter((access) => access !== place && nameOf(access) === name && placesAt(model, access).includes(place));
}

/** In a loop, or in a helper or class that one function uses twice. */
function isMadeRepeatedly(model: Model, place: Place, setUp: ReadonlySet<FunctionNode>): boolean {
  const inLoop = (node: ts.Node): boolean =>
    ts.findAncestor(node, (each) => (ts.isFunctionLike(each) ? 'quit' : ts.isIterationStatement(each, false))) !==
    undefined;
  const fn =
    enclosingFunction(place) ?? ts.findAncestor(place, ts.isClassLike)?.members.find(ts.isConstructorDeclaration);
  const isFactory = fn !== undefined && /\bnew [\w.]*Server\(|\bsuper\(/.test(fn.getText());
  const owner = ts.findAncestor(
    place,
    (node) => ts.isClassLike(node) || (ts.isFunctionLike(node) && !ts.isConstructorDeclaration(node)),
  );
  const makers = owner && ts.isClassLike(owner) ? effectsOf(model).makersOf(owner) : fn ? model.flow.callersOf(fn) : [];
  const callers = isFactory ? [] : makers.filter((call) => isReached(setUp, call));
  // What all clients share is made by the same code.
  const isAlsoShared =
    !isFactory &&
    !/\.(?:register[A-Z]\w+|setRequestHandler)\(/.test(owner?.getText() ?? '') &&
    makers.some((call) => isRunOnce(model, call));
  return (
    isAlsoShared ||
    inLoop(place) ||
    callers.some(inLoop) ||
    callers.some((call) =>
      callers.some((other) => other !== call && enclosingStatement(other).parent === enclosingStatement(call).parent),
    )
  );
}

function runsByItself(model: Model, use: ts.Node): boolean {
  const isListener = (node: ts.Node): boolean => {
    const callee =
      ts.isFunctionLike(node) && ts.isCallExpression(node.parent) && !isOurs(model, node.parent)
        ? effectsOf(model).callAt(node.parent)
        : undefined;
    return callee?.unknown !== undefined || callee?.row?.callbacks === 'later';
  };
  return (
    ts.findAncestor(use, (node) => (sessionCodeOf(model).setUp.scope.roots.has(node) ? 'quit' : isListener(node))) !==
    undefined
  );
}

/** Whether set-up code keeps the object, or a part of it, under another name. */
function escapes(model: Model, use: ts.Node): boolean {
  let node = outermost(use);
  while (isAccess(node.parent) && node.parent.expression === node) node = outermost(node.parent);
  const isMethodCall = ts.isCallExpression(node.parent) && unwrap(node.parent.expression) === unwrap(node);
  return !isMethodCall && effectsOf(model).mutationAt(node.parent)?.target !== node;
}
