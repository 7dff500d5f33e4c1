// The flat `extra` of SDK 1 becomes the structured context of SDK 2.
import { code } from '../../src/edit/code.js';
import type { Flow } from '../../src/analysis/flow/flow.js';
import { argumentsOf, parametersOf } from '../../src/analysis/flow/link.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk, supportCallee } from '../../src/model/sdk.js';
import { isTestFile } from '../../src/analysis/sources.js';
import {
  type FunctionNode,
  type Invocation,
  isAccess,
  isFunction,
  isInvocation,
  nameOf,
  pathOf,
  unwrap,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { MEMBERS, hasMoved, moveAccess } from './context-members.js';
import { contextName, moveParameterPattern, moveVariablePattern } from './context-patterns.js';
import { membersRead, roleOf } from './context-roles.js';
import { membersOfType, resolveType, typeDeclarationOf } from './declared-types.js';
import type { Migration } from './migration.js';
import { UNTRACED } from './rules.js';

export function moveContexts(migration: Migration, file: ts.SourceFile): void {
  const { flow } = migration;
  /** The new name of each function's context. */
  const names = new Map<ts.Node, string>();
  const renamed = new Set<ts.Node>();
  walk(file, (node) => {
    if (migration.gone.has(node)) return false;
    if (ts.isParameter(node)) moveParameter(migration, node, names, renamed);
    else if (ts.isVariableDeclaration(node)) moveDeclaration(migration, node, renamed);
    else if (isInvocation(node)) keepOldMembers(migration, node);
    else if (isAccess(node) && hasMoved(nameOf(node)) && holdsContext(flow, node.expression, nameOf(node)!))
      moveAccess(migration, node);
    return true;
  });
  for (const node of renamed) if (!migration.gone.has(node)) migration.replace(node, 'ctx');
}

/** The context, or an object that it was spread into. */
function holdsContext(flow: Flow, owner: ts.Node, member: string): boolean {
  if (roleOf(flow, owner) === 'context') return true;
  return flow
    .values(owner)
    .some(
      (value) =>
        value.kind === 'object' &&
        !isSdk(flow, owner, /^Context$/) &&
        !value.node.properties.some((each) => nameOf(each) === member) &&
        value.node.properties.some(
          (each) => ts.isSpreadAssignment(each) && roleOf(flow, each.expression) === 'context',
        ),
    );
}

function moveParameter(
  migration: Migration,
  parameter: ts.ParameterDeclaration,
  names: Map<ts.Node, string>,
  renamed: Set<ts.Node>,
): void {
  const { name, parent: fn } = parameter;
  if (!isFunction(fn))
    return nameOf(parameter) === 'extra' && !/onmessage/.test(nameOf(fn.parent) ?? '')
      ? retype(migration, parameter)
      : undefined;
  if (roleOf(migration.flow, parameter) !== 'context') return;
  retype(migration, parameter);
  if (ts.isObjectBindingPattern(name) && name.elements.some((each) => MEMBERS.has(nameOf(each) ?? ''))) {
    if (!isSimple(migration, name)) return;
    const owner = usesRenamed(fn, renamed)
      ? contextName(fn, new Map(names).set(fn.parent, 'ctx'))
      : contextName(fn, names);
    names.set(fn, owner);
    return moveParameterPattern(migration, name, fn, owner);
  }
  const references = bindingOf(name)?.references ?? [];
  if (nameOf(parameter) !== 'extra' || references.length === 0 || ts.isParameterPropertyDeclaration(parameter, fn))
    return;
  if (contextName(fn, names) === 'ctx') [name, ...references].forEach((node) => renamed.add(node));
}

function usesRenamed(fn: FunctionNode, renamed: Set<ts.Node>): boolean {
  let found = false;
  walk(fn, (node) => void (found ||= renamed.has(node)));
  return found;
}

function moveDeclaration(migration: Migration, declaration: ts.VariableDeclaration, renamed: Set<ts.Node>): void {
  const { name, initializer } = declaration;
  if (!initializer || !ts.isObjectBindingPattern(name) || !name.elements.some((each) => hasMoved(nameOf(each)))) return;
  if (roleOf(migration.flow, initializer) !== 'context' || !isSimple(migration, name)) return;
  const source = unwrap(initializer);
  if (ts.isIdentifier(source)) moveVariablePattern(migration, declaration, renamed.has(source) ? 'ctx' : source.text);
  else migration.draft.wrap(initializer, `${migration.draft.support(source, 'extra', 'withExtra')}(`, ')');
}

function isSimple(migration: Migration, pattern: ts.ObjectBindingPattern): boolean {
  const odd = pattern.elements.find((each) => each.dotDotDotToken || nameOf(each) === undefined);
  if (odd) migration.report(odd, UNTRACED, 'contextRest');
  return !odd;
}

/** A type of the project's own that lists some members of `extra` no longer describes the context. */
function retype(migration: Migration, { type }: ts.ParameterDeclaration): void {
  const { flow } = migration;
  const members = type ? membersOfType(flow, type).map(nameOf) : [];
  if (!type || !members.some(hasMoved) || !members.every((member) => member === undefined || MEMBERS.has(member)))
    return;
  const resolved = resolveType(flow, type);
  const declaration = ts.isTypeReferenceNode(resolved) ? typeDeclarationOf(flow, resolved.typeName) : resolved;
  if (!declaration || migration.gone.has(declaration)) return;
  const context = migration.name(declaration, migration.hasServer ? 'ServerContext' : 'BaseContext', { isType: true });
  if (!ts.isInterfaceDeclaration(declaration)) return migration.replace(declaration, context);
  const head = declaration.modifiers?.map((each) => `${each.getText()} `).join('') ?? '';
  migration.replace(declaration, code(declaration)`${head}type ${declaration.name.text} = ${context};`);
}

/** Another package, or a function that also takes plain options, goes on finding the members where they were. */
function keepOldMembers({ flow, draft }: Migration, call: Invocation): void {
  argumentsOf(call).forEach((argument, index) => {
    if (!ts.isIdentifier(unwrap(argument)) || roleOf(flow, argument) !== 'context' || isTestFile(pathOf(call))) return;
    const isShared = flow.callees(call).some((fn) => {
      const parameter = parametersOf(fn)[index];
      return parameter && roleOf(flow, parameter) === 'shared' && membersRead(parameter).some(hasMoved);
    });
    const isForeign =
      !supportCallee(flow, call) &&
      flow
        .values(call.expression)
        .some(
          (value) =>
            value.kind === 'external' &&
            !/^(?:sdk|global|util|async_hooks)$/.test(value.module) &&
            !/\b(?:debug|info|warn|error|log|trace)$/.test(value.path),
        );
    if (isShared || isForeign) draft.wrap(argument, `${draft.support(call, 'extra', 'withExtra')}(`, ')');
  });
}
