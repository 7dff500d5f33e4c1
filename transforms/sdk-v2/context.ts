// The flat `extra` of SDK 1 becomes the structured context of SDK 2.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { argumentsOf } from '../../src/analysis/flow/arguments.js';
import { parametersOf } from '../../src/analysis/syntax/calls.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { contextSlotsOf, isSdk, supportCallee } from '../../src/model/sdk.js';
import {
  type FunctionNode,
  type Invocation,
  findAll,
  isAccess,
  isFunction,
  isInvocation,
  isTypeScript,
  nameOf,
  pathOf,
  receiverOf,
  unwrap,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { MEMBERS, hasMoved, moveAccess } from './context-members.js';
import { contextName, moveParameterPattern, moveVariablePattern } from './context-patterns.js';
import { membersRead, roleOf } from './context-roles.js';
import { membersOfType, sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';
import { entersFlatSlot, expectsFlat, isFlatType, isRegistered } from './own-types.js';
import { UNTRACED } from './rules.js';

export function moveContexts(migration: Migration, file: ts.SourceFile): void {
  const { flow } = migration;
  /** The new name of each function's context. */
  const names = new Map<ts.Node, string>();
  const renamed = new Set<ts.Node>();
  const wrapped = new Set<ts.Node>();
  walk(file, (node) => {
    if (migration.gone.has(node)) return false;
    if (ts.isParameter(node)) moveParameter(migration, node, names, renamed);
    else if (ts.isVariableDeclaration(node)) moveDeclaration(migration, node, renamed);
    else if (isInvocation(node)) keepOldMembers(migration, node);
    else if (isAccess(node) && hasMoved(nameOf(node)) && holdsContext(flow, node.expression, nameOf(node)!))
      moveAccess(migration, node);
    else if (entersOwnType(migration, node)) wrapped.add(node);
    return true;
  });
  for (const node of renamed) if (!migration.gone.has(node) && !wrapped.has(node)) migration.replace(node, 'ctx');
  for (const node of wrapped)
    migration.replace(
      node,
      `${migration.draft.support(node, 'extra', 'withExtra')}(${renamed.has(node) ? 'ctx' : node.getText()})`,
    );
}

function entersOwnType(migration: Migration, node: ts.Node): boolean {
  const binding =
    ts.isIdentifier(node) && isTypeScript(node) && !migration.model.sources.isTest(pathOf(node))
      ? bindingOf(node)
      : undefined;
  if (!binding || !ts.isParameter(binding.declaration) || binding.declaration.name === node || isAccess(node.parent))
    return false;
  return roleOf(migration.flow, node) === 'context' && entersFlatSlot(migration.flow, node, flatFields(migration));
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
  if (!isFunction(fn)) return;
  const role = roleOf(migration.flow, parameter);
  if (
    role === 'shared' &&
    /^_?(?:extra|ctx|context)/i.test(nameOf(parameter) ?? '') &&
    membersRead(parameter).some(hasMoved) &&
    isRegistered(migration.flow, parameter)
  )
    migration.report(parameter, UNTRACED, 'sharedHandler');
  if (role !== 'context') return;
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

/** The SDK calls a handler with its own context. The annotation says so, and the type that it named stays as it is. */
function retype(migration: Migration, { type, parent }: ts.ParameterDeclaration): void {
  const { flow, draft, gone } = migration;
  if (!type) return;
  // Where there is a server, the SDK's own type would become that of a server's context.
  const isClients = migration.hasServer && answersForClient(migration, parent);
  if (!isFlatType(flow, type) && !(isClients && sdkTypeName(flow, type) === 'RequestHandlerExtra')) return;
  const others = membersOfType(flow, type).filter((each) => !MEMBERS.has(nameOf(each) ?? 'sessionId'));
  const context = migration.name(type, migration.hasServer && !isClients ? 'ServerContext' : 'BaseContext', {
    isType: true,
  });
  migration.replace(
    type,
    others.length > 0
      ? `${context} & { ${others.map((each) => each.getText().replace(/[;,]$/, '')).join('; ')} }`
      : context,
  );
  // One that nothing names any more would fail `noUnusedLocals`.
  const { declaration, references = [] } = (ts.isTypeReferenceNode(type) && bindingOf(type.typeName)) || {};
  const isLocal = declaration && (ts.isTypeAliasDeclaration(declaration) || ts.isInterfaceDeclaration(declaration));
  if (!isLocal || declaration.modifiers || !references.every((each) => gone.has(each))) return;
  draft.remove(declaration);
  migration.forget(declaration);
}

function answersForClient({ model, flow, hasClient }: Migration, fn: ts.Node): boolean {
  return (hasClient ? model.callsNamed(/^setRequestHandler$/) : []).some(
    (call) =>
      isSdk(flow, receiverOf(call), /^Client\(\)$/) && contextSlotsOf(flow, call).some((slot) => slot.fn === fn),
  );
}

/** The names of the fields, in any file, whose type is one of the project's own for the flat context. */
function flatFields({ model, flow }: Migration): Set<string> {
  return model.memo(flatFields, () => {
    const fields = [...flow.files]
      .filter(isTypeScript)
      .flatMap((file) => findAll(file, (node) => ts.isPropertySignature(node) || ts.isPropertyDeclaration(node)));
    return new Set(
      fields.flatMap((each) => (isFlatType(flow, (each as ts.PropertySignature).type) && nameOf(each)) || []),
    );
  });
}

/** Another package, or a function that also takes plain options, goes on finding the members where they were. */
function keepOldMembers({ flow, draft }: Migration, call: Invocation): void {
  argumentsOf(call).forEach((argument, index) => {
    const value = unwrap(argument);
    if (
      !(ts.isIdentifier(value) || isAccess(value)) ||
      roleOf(flow, argument) !== 'context' ||
      flow.program.sources.isTest(pathOf(call))
    )
      return;
    const isShared = flow.callees(call).some((fn) => {
      const parameter = parametersOf(fn)[index];
      const role = parameter && roleOf(flow, parameter);
      return role === 'flat' || (role === 'shared' && membersRead(parameter!).some(hasMoved));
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
    if (isShared || isForeign || expectsFlat(flow, call, index))
      draft.wrap(argument, `${draft.support(call, 'extra', 'withExtra')}(`, ')');
  });
}
