// Expressions whose value depends on the session alone: its id, its transport, and whether the request opens one.
// A refusal that only they decide is no check of the caller.
import { isExternal } from '../../analysis/flow/values.js';
import { assignmentsTo, bindingOf, isUse } from '../../analysis/syntax/scope.js';
import {
  type Access,
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  findAll,
  findOwn,
  isAccess,
  isFunction,
  isInvocation,
  nameOf,
  receiverOf,
  returnedExpressions,
  unwrap,
  unwrapAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { isSessionCount, isSessionId, isTransport, isTransportTable } from '../state/sessions.js';
import { isQuiet } from './quiet.js';
import {
  type Arguments,
  isBody,
  isForMessages,
  isOpeningTest,
  namesId,
  readsIdOffRequest,
  withArguments,
} from './session-parts.js';
import { hasVoucher } from './stops.js';

const OPERATORS = /^(?:&&|\|\||\?\?|[!=]==?|in|\+|(?:\?\?|\|\|)?=)$/;
const NEW_IDS =
  /^(?:crypto (?:randomUUID|randomBytes(?:\(\)\.toString)?)|global (?:crypto\.randomUUID|Math\.random|Date\.now)|uuid v[47]|nanoid nanoid)$/;
/** Methods that look into a table, or work on the text of an id. */
const METHODS = /^(?:get|has|delete|next|at|toString|trim|slice|substr(?:ing)?)$/;

export function makesId(model: Model, callee: ts.Node): boolean {
  const values = model.flow.values(callee);
  return (
    values.length > 0 && values.every((each) => each.kind === 'external' && NEW_IDS.test(`${each.module} ${each.path}`))
  );
}

/** Whether an id is worked out from nothing but chance, the clock and constants. */
export function isFreshId(id: ts.Node, given: Arguments): boolean {
  return findAll(id, ts.isIdentifier)
    .filter(isUse)
    .every((name) => {
      const binding = bindingOf(name);
      if (!binding || contains(id, binding.declaration) || !enclosingFunction(binding.declaration.name!)) return true;
      const source = given.get(binding.declaration) ?? (binding.declaration as ts.VariableDeclaration).initializer;
      return source !== undefined && assignmentsTo(binding).length === 0 && isFreshId(source, given);
    });
}

export function isSessionTest(model: Model, expression: ts.Node, given: Arguments, seen = new Set<ts.Node>()): boolean {
  const node = unwrapAwait(expression);
  if (seen.has(node)) return true;
  const inner = new Set(seen).add(node);
  const all = (...parts: (ts.Node | undefined)[]): boolean =>
    parts.every((part) => !part || isSessionTest(model, part, given, inner));

  if (ts.isLiteralExpression(node) || /^(?:true|false|null|undefined)$/.test(node.getText())) return true;
  if (ts.isPrefixUnaryExpression(node)) return all(node.operand);
  if (ts.isTemplateExpression(node)) return all(...node.templateSpans.map((span) => span.expression));
  if (ts.isArrayLiteralExpression(node)) return all(...node.elements);
  if (ts.isTypeOfExpression(node) || ts.isVoidExpression(node)) return all(node.expression);
  if (ts.isSpreadElement(node)) return isForMessages(model, node) && all(node.expression);
  if (ts.isConditionalExpression(node)) return all(node.condition, node.whenTrue, node.whenFalse);
  if (ts.isBinaryExpression(node)) {
    if (isOpeningTest(model, node)) return true;
    const operator = node.operatorToken.getText();
    if (operator === 'in' && isBody(model, unwrap(node.right)))
      return /^.(?:method|id|jsonrpc).$/.test(node.left.getText());
    if (/^[!=]==?$/.test(operator) && checksId(model, node, given)) return false;
    const isOfLeft = operator === 'instanceof' || (operator === '>' && node.right.getText() === '0');
    return isOfLeft ? all(node.left) : OPERATORS.test(operator) && all(node.left, node.right);
  }
  // What else a session's record holds is judged where it is read.
  if (ts.isObjectLiteralExpression(node)) return isTransportTable(model, node) || holdsTransport(model, node);
  if (isBody(model, node) || (ts.isNewExpression(node) && isTransport(model, node))) return true;
  if (ts.isIdentifier(node)) return sourcesOf(model, node, given)?.every((source) => all(source)) ?? false;
  if (isAccess(node)) return readsSession(model, node, all);
  if (!ts.isCallExpression(node)) return false;

  const [name, receiver] = [calledName(node) ?? '', receiverOf(node)];
  const callees = model.flow.callees(node);
  if (callees.length > 0)
    return callees.every((fn) => decidesBySession(model, fn, withArguments(given, fn, node), inner));
  if (isOpeningTest(model, node) || makesId(model, node.expression) || readsIdOffRequest(model, node)) return true;
  const isGlobal = (path: RegExp): boolean =>
    model.flow.values(node.expression).some((each) => isExternal(each, 'global', path));
  if (isGlobal(/^(?:String|Boolean|Array\.isArray)$/)) return all(...node.arguments);
  // Anywhere else, a look at all the sessions may be a limit on them.
  if (isGlobal(/^(?:Array\.from|Object\.values)$/)) return isForMessages(model, node) && all(...node.arguments);
  if (/^(?:values|entries)$/.test(name)) return receiver !== undefined && isForMessages(model, node) && all(receiver);
  const withItem = (fn: FunctionNode): Arguments => new Map(given).set(fn.parameters[0] ?? fn, receiver);
  const isCallbackSound = (callback: ts.Node): boolean =>
    isSdk(model.flow, callback, /^isInitializeRequest$/) ||
    (isFunction(callback) && decidesBySession(model, callback, withItem(callback), inner));
  if (/^(?:some|find)$/.test(name)) return all(receiver) && node.arguments.every(isCallbackSound);
  return receiver !== undefined && METHODS.test(name) && all(receiver, ...node.arguments);
}

/** Whether a key is a session's own, as its id is, and so names nothing that other code files under a constant. */
export function isSessionKey(model: Model, key: ts.Node, given: Arguments): boolean {
  return isSessionTest(model, key, given) && comesFromId(model, key, given, 'every');
}

/** An id that is compared with anything but another id, or nothing, is a password. */
function checksId(model: Model, { left, right }: ts.BinaryExpression, given: Arguments): boolean {
  const isId = (side: ts.Node): boolean => comesFromId(model, side, given, 'some');
  const isConstant = (side: ts.Node): boolean => !isBlank(side) && !comesFromId(model, side, given, 'every');
  return (isId(left) && isConstant(right)) || (isId(right) && isConstant(left));
}

function isBlank(node: ts.Node): boolean {
  return /^(?:(['"]?)(?:undefined|null|)\1|0)$/.test(unwrap(node).getText());
}

/** Whether some or all of the values that an expression may have are made of a session's id, transport or server. */
export function comesFromId(
  model: Model,
  expression: ts.Node,
  given: Arguments,
  howMany: 'some' | 'every',
  seen = new Set<ts.Node>(),
): boolean {
  const node = unwrapAwait(expression);
  if (seen.has(node)) return howMany === 'every';
  const inner = new Set(seen).add(node);
  const isId = (part: ts.Node, bound = given): boolean => comesFromId(model, part, bound, howMany, inner);
  const among = (choices: (ts.Node | undefined)[], bound = given): boolean =>
    choices.filter((each) => each && !isBlank(each))[howMany]((each) => isId(each!, bound));

  if (readsIdOffRequest(model, node)) return true;
  if (ts.isTemplateExpression(node)) return node.templateSpans.some((span) => isId(span.expression));
  if (ts.isConditionalExpression(node)) return among([node.whenTrue, node.whenFalse]);
  if (ts.isBinaryExpression(node)) {
    const operator = node.operatorToken.getText();
    if (operator === '+') return isId(node.left) || isId(node.right);
    if (/^(?:&&|=)$/.test(operator)) return isId(node.right);
    return /^(?:\|\||\?\?)=?$/.test(operator) && among([node.left, node.right]);
  }
  if (ts.isIdentifier(node)) {
    const sources = sourcesOf(model, node, given);
    const declaration = bindingOf(node)?.declaration;
    const isGivenId = declaration && !ts.isVariableDeclaration(declaration) && !given.has(declaration);
    if (sources && (isGivenId || sources.length === 0)) return true;
    return sources !== undefined && among(sources);
  }
  if (isSessionId(model, node) || isTransport(model, node) || isSdk(model.flow, node, ANY_SERVER)) return true;
  if (isAccess(node)) return (howMany === 'some' || nameOf(node) !== 'length') && isId(node.expression);
  if (!ts.isCallExpression(node)) return false;
  const callees = model.flow.callees(node);
  if (callees.length > 0)
    return callees[howMany]((fn) => among(returnedExpressions(fn), withArguments(given, fn, node)));
  const text = calledName(node) === 'String' ? node.arguments[0] : receiverOf(node);
  return makesId(model, node.expression) || (text !== undefined && isId(text));
}

function readsSession(model: Model, access: Access, all: (...parts: ts.Node[]) => boolean): boolean {
  const name = nameOf(access);
  if (readsIdOffRequest(model, access)) return true;
  if (/^(?:jsonrpc|length)$/.test(name ?? '')) return !isSessionCount(model, access) && all(access.expression);
  if (/^(?:headersSent|writableEnded|sent|method)$/.test(name ?? '')) return isOfExchange(access.expression);
  if (access.expression.kind === ts.SyntaxKind.ThisKeyword) return isHeld(model, access);
  if (ts.isElementAccessExpression(access) && !ts.isStringLiteralLike(access.argumentExpression))
    return all(access.expression, access.argumentExpression);
  return (isHeld(model, access) || isSessionId(model, access)) && (all(access.expression) || isModule(model, access));
}

function isModule(model: Model, { expression }: Access): boolean {
  return model.flow.values(expression).some(({ kind }) => kind === 'module');
}

/** The request or the response, which is a parameter, and not a message in the body. */
function isOfExchange(node: ts.Node): boolean {
  const inner = unwrap(node);
  if (isAccess(inner)) return /^(?:raw|req|request|res)$/.test(nameOf(inner) ?? '') && isOfExchange(inner.expression);
  return /^(?:_?req|request|res|response|reply|c|ctx)$/.test(inner.getText());
}

function isHeld(model: Model, node: ts.Node): boolean {
  return isTransport(model, node) || isTransportTable(model, node) || isSdk(model.flow, node, ANY_SERVER);
}

function holdsTransport(model: Model, record: ts.Node): boolean {
  return model.flow.members(record, undefined).some((each) => isExternal(each, 'sdk', /Transport\(\)$/));
}

/** The expressions that a name may have its value from. Undefined if it has nothing to do with the session. */
function sourcesOf(model: Model, name: ts.Identifier, given: Arguments): (ts.Node | undefined)[] | undefined {
  const binding = bindingOf(name);
  if (!binding) return undefined;
  const { declaration } = binding;
  const assigned = assignmentsTo(binding).map(({ right }) => right);
  if (given.has(declaration)) return [given.get(declaration), ...assigned];
  const isOwn = isHeld(model, name) || isSessionId(model, name);
  if (ts.isBindingElement(declaration)) {
    const source = (ts.walkUpBindingElementsAndPatterns(declaration) as ts.VariableDeclaration).initializer;
    if (source && namesId(source, nameOf(declaration) ?? '') && !isInvocation(unwrapAwait(source))) return assigned;
    return isOwn ? [source, ...assigned] : undefined;
  }
  if (ts.isParameter(declaration) || !enclosingFunction(declaration.name!)) return isOwn ? [] : undefined;
  if (!ts.isVariableDeclaration(declaration)) return undefined;
  const isTable =
    declaration.initializer && /^(?:\{\}|\[\]|new \w+(?:<[^]*>)?\(\))$/.test(unwrap(declaration.initializer).getText());
  if (isOwn && (isTable || isSdk(model.flow, name, ANY_SERVER))) return [];
  return ts.isVariableStatement(declaration.parent.parent)
    ? [declaration.initializer, ...assigned]
    : isOwn
      ? []
      : undefined;
}

/** Whether all that a helper returns, and every choice that it makes, depends on the session alone. */
function decidesBySession(model: Model, fn: FunctionNode, given: Arguments, seen: Set<ts.Node>): boolean {
  const choices = findOwn(fn, ts.isIfStatement).filter((each) => !isQuiet(model, each) && !hasVoucher(each));
  const hasOtherChoices = findOwn(fn, (each) => ts.isSwitchStatement(each) || ts.isIterationStatement(each, false));
  return (
    hasOtherChoices.length === 0 &&
    [...choices.map(({ expression }) => expression), ...returnedExpressions(fn)].every((each) =>
      isSessionTest(model, each, given, seen),
    )
  );
}
