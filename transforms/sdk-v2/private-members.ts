// Code that reaches into the SDK's objects.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { type Access, calledName, isFunction, nameOf, outermost } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { REGISTERED } from './assumptions.js';
import type { Migration } from './migration.js';
import { isChanged, usePublicForm, usePublicFormIn } from './public-forms.js';
import { PRIVATE, REVIEW } from './rules.js';

export const SDK_OBJECT = /^(?:(?:Mcp)?Server|Client|\w+Transport)\(\)(?:\.server)?$/;
/** SDK 1's private members that no underscore gives away. */
const PRIVATE_METHOD =
  /^(?:set(?:Tool|Resource|Prompt|Completion)RequestHandlers?|createToolError|validateTool(?:In|Out)put|executeToolHandler|handle(?:Prompt|Resource)Completion|isMessageIgnored)$/;
/** Private names that mean the SDK whatever they are read from. */
const KNOWN_PRIVATE =
  /^_(?:registered(?:Tools|Prompts|Resources|ResourceTemplates)|requestHandlers|notificationHandlers)$/;
/** Fields of SDK 1 that people overwrite. Any other that the project assigns is one that it added for its own use. */
const OVERWRITTEN =
  /^_(?:on[a-z]+|(?:server|client)(?:Info|Version|Capabilities)|capabilities|instructions|options|transport|initialized|started|\w+HandlersInitialized)$/;

/** What a server was built with, which SDK 2 keeps under the same names. */
const UNCHANGED = /^_(?:serverInfo|instructions)$/;
const ASKS =
  /\b(?:elicitInput|createMessage|listRoots|sendRequest|UrlElicitationRequiredError)\b|\.request\(\s*\{\s*method/;

export function checkPrivateMember(migration: Migration, access: Access): void {
  const name = nameOf(access) ?? '';
  if (!isPrivate(migration.flow, access, name) || usePublicForm(migration, access)) return;
  if (stillWorks(migration, access, name)) migration.report(access, REVIEW, 'stillPrivate', name);
  else migration.report(access, PRIVATE, 'used', name);
}

/** A private member that a pattern takes from an object of the SDK. */
export function checkPrivatePattern(migration: Migration, element: ts.BindingElement): void {
  const name = nameOf(element) ?? '';
  if (!/^_[a-z]/.test(name) || name === '_meta' || UNCHANGED.test(name)) return;
  const holder = element.parent.parent;
  const source = ts.isVariableDeclaration(holder) ? (holder.initializer ?? holder) : holder;
  const isPrivateHere = KNOWN_PRIVATE.test(name) || isSdk(migration.flow, source, SDK_OBJECT);
  if (isPrivateHere && !usePublicFormIn(migration, element)) migration.report(element, PRIVATE, 'used', name);
}

function stillWorks({ model }: Migration, access: Access, name: string): boolean {
  if (name === '_requestHandlers') return onlyWraps(access, model.mentions(ASKS));
  if (UNCHANGED.test(name)) return !isChanged(access);
  return name.startsWith('_registered') && readsOnlyNames(access);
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

/** Wrapping a handler works as before, unless the wrapper could be given an ask in place of a result. */
function onlyWraps(handlers: ts.Node, mayAsk: boolean): boolean {
  const { parent } = outermost(handlers);
  if (ts.isVariableDeclaration(parent))
    return bindingOf(parent.name)?.references.every((use) => onlyWraps(use, mayAsk)) ?? false;
  const call = parent.parent;
  if (!ts.isCallExpression(call) || !call.arguments[0]) return false;
  const isList = /\/list['"`]$/.test(call.arguments[0].getText());
  if (!isList && mayAsk) return false;
  if (calledName(call) === 'set') return passesContextOn(call.arguments[1]);
  return calledName(call) === 'has' || (calledName(call) === 'get' && (isList || getsRealContext(call)));
}

/** Whether a handler that was looked up is only tested for, or run with the context of the one that replaces it. */
function getsRealContext(lookup: ts.Node): boolean {
  const use = outermost(lookup);
  const { parent } = use;
  if (ts.isVariableDeclaration(parent)) return bindingOf(parent.name)?.references.every(getsRealContext) ?? false;
  if (!ts.isCallExpression(parent)) return ts.isPrefixUnaryExpression(parent) || ts.isIfStatement(parent);
  const context = parent.expression === use && parent.arguments[1] && bindingOf(parent.arguments[1])?.declaration;
  if (!context || !ts.isParameter(context) || context.parent.parameters[1] !== context) return false;
  const registration = outermost(context.parent).parent;
  return ts.isCallExpression(registration) && /^set(?:RequestHandler)?$/.test(calledName(registration) ?? '');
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
