// Code that reaches into the SDK's objects.
import { type Flow, indexOf } from '../../src/model/flow.js';
import { bindingOf } from '../../src/model/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { type Access, calledName, isFunction, nameOf, outermost } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { REGISTERED } from './assumptions.js';
import type { Migration } from './migration.js';
import { privateField } from './rules.js';

export const SDK_OBJECT = /^(?:(?:Mcp)?Server|Client|\w+Transport)\(\)(?:\.server)?$/;
/** SDK 1's private members that no underscore gives away. */
const PRIVATE_METHOD =
  /^(?:set(?:Tool|Resource|Prompt|Completion)RequestHandlers?|createToolError|validateTool(?:In|Out)put|executeToolHandler|handle(?:Prompt|Resource)Completion|isMessageIgnored)$/;
/** Private names that mean the SDK whatever they are read from. */
export const KNOWN_PRIVATE =
  /^_(?:registered(?:Tools|Prompts|Resources|ResourceTemplates)|requestHandlers|notificationHandlers)$/;
/** Fields of SDK 1 that people overwrite. Any other that the project assigns is one that it added for its own use. */
const OVERWRITTEN =
  /^_(?:on[a-z]+|(?:server|client)(?:Info|Version|Capabilities)|capabilities|instructions|options|transport|initialized|started|\w+HandlersInitialized)$/;

export function checkPrivateMember(migration: Migration, access: Access): void {
  const name = nameOf(access) ?? '';
  if (!isPrivate(migration.flow, access, name)) return;
  const rule = privateField(name);
  const message = `${name} is private to the SDK. This use works as before in SDK 2.6, but may not in a later version.`;
  const stillWorks =
    name === '_requestHandlers' ? wrapsOnlyLists(access) : name.startsWith('_registered') && readsOnlyNames(access);
  migration.report(access, stillWorks ? { ...rule, severity: 'warning', message } : rule);
}

function isPrivate(flow: Flow, access: Access, name: string): boolean {
  if (name === 'callback') return isSdk(flow, access.expression, REGISTERED);
  if (PRIVATE_METHOD.test(name)) return isSdk(flow, access.expression, SDK_OBJECT);
  // The initialize transform removes the handler that calls `_oninitialize`.
  if (!/^_[a-z]/.test(name) || name === '_meta' || name === '_oninitialize') return false;
  const isDeclaredHere = flow
    .values(access.expression)
    .some((value) => value.kind === 'instance' && value.node.members.some((each) => nameOf(each) === name));
  if (isDeclaredHere) return false;
  if (KNOWN_PRIVATE.test(name))
    return (
      isSdk(flow, access.expression, SDK_OBJECT) ||
      flow.values(access.expression).every(({ kind }) => kind === 'external')
    );
  return isSdk(flow, access.expression, SDK_OBJECT) && (OVERWRITTEN.test(name) || !isAssigned(flow, name));
}

function isAssigned(flow: Flow, name: string): boolean {
  return [...flow.files].some((file) => indexOf(file).assignments.some(({ left }) => nameOf(left) === name));
}

/** Wrapping a list handler works as before: it takes the request and the context, and never asks the client. */
function wrapsOnlyLists(handlers: ts.Node): boolean {
  const { parent } = outermost(handlers);
  if (ts.isVariableDeclaration(parent)) return bindingOf(parent.name)?.references.every(wrapsOnlyLists) ?? false;
  const call = parent.parent;
  if (!ts.isCallExpression(call) || !/\/list['"`]$/.test(call.arguments[0]?.getText() ?? '')) return false;
  return calledName(call) === 'set' ? passesContextOn(call.arguments[1]) : /^(?:get|has)$/.test(calledName(call) ?? '');
}

/** The context changed its shape, so a wrapper may only hand it to the handler that it wraps. */
function passesContextOn(wrapper: ts.Node | undefined): boolean {
  if (!wrapper || !isFunction(wrapper)) return false;
  const name = wrapper.parameters[1]?.name;
  const isSecondArgument = (use: ts.Node): boolean =>
    ts.isCallExpression(use.parent) && use.parent.arguments[1] === use;
  return !name || (ts.isIdentifier(name) && bindingOf(name)!.references.every(isSecondArgument));
}

/** The registries keep their keys, though what they hold has changed. */
function readsOnlyNames(registry: ts.Node): boolean {
  const use = outermost(registry);
  const { parent } = use;
  if (ts.isVariableDeclaration(parent)) return bindingOf(parent.name)?.references.every(readsOnlyNames) ?? false;
  if (ts.isCallExpression(parent)) return parent.expression.getText() === 'Object.keys';
  if (!ts.isBinaryExpression(parent)) return false;
  const operator = parent.operatorToken.getText();
  return operator === 'in' ? parent.right === use : /^(?:\?\?|\|\|)$/.test(operator) && readsOnlyNames(parent);
}
