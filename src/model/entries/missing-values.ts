// Code can refuse a caller with no `throw`: `req.user.id` fails for a request that has no user.
import { argumentsOf } from '../../analysis/flow/arguments.js';
import { parametersOf } from '../../analysis/syntax/calls.js';
import { isGuarded, leaves } from '../../analysis/syntax/control.js';
import { assignmentsTo, bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  enclosingStatement,
  findAll,
  findOwn,
  isAccess,
  isAssignment,
  isInvocation,
  nameOf,
  receiverOf,
  unwrapAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { connectionsOf } from './entries.js';
import { middlewareBefore } from './middleware.js';
import { allMounts, handlerAt, mountsOf } from './mounts.js';
import { type Arguments, isAboutSession, isBody, withArguments } from './session-parts.js';

/** How a value depends on the request: not at all, as a part that every request has, or as one that some lack. */
const [APART, THERE, DOUBTFUL] = [0, 1, 2];

/** What frameworks and the protocol give to every request. */
const ALWAYS_THERE =
  /^(?:\d+|req|request|res|response|raw|env|incoming|outgoing|app|log|locals|state|socket|connection|headers|query|searchParams|params|body|(?:originalU|u)rl|path(?:name)?|method|ip|clientInfo|capabilities|arguments)$/;
/** Calls that give a value or throw. */
const GIVES_VALUE =
  /^(?:String|stringify|parse|verify|slice|substring|split|join|trim|replace|status|code|type|writeHead|set(?:Header)?|to[A-Z]\w+)$/;
const NEEDS_VALUE = /^(?:URL|BigInt|atob|decodeURI\w*|JSON\.parse|Array\.from|(?:Object|Buffer)\.\w+)$/;

/** The work on one question is bounded. Past the bound, any value may be missing. */
const MAX_STEPS = 2000;
let steps = 0;

/** The values that some code fails without, and that a request may lack. With those of the helpers that it calls. */
export function missingValues(model: Model, code: ts.Node, given: Arguments = new Map()): ts.Node[] {
  steps = 0;
  return missingIn(model, code, given);
}

function missingIn(model: Model, code: ts.Node, given: Arguments): ts.Node[] {
  if (steps > MAX_STEPS) return [code];
  return findOwn(code, () => true).flatMap((node) => {
    const own = lacking(model, node, given);
    if (!isInvocation(node) || !node.arguments?.some((each) => presence(model, each, given) !== APART)) return own;
    const helpers = model.flow.callees(node).filter((fn) => !given.has(fn));
    return [...own, ...helpers.flatMap((fn) => missingIn(model, fn, withArguments(given, fn, node)))];
  });
}

/** The same for one node, without its parts. */
export function missingAt(model: Model, node: ts.Node, given: Arguments): ts.Node[] {
  steps = 0;
  return lacking(model, node, given);
}

function lacking(model: Model, node: ts.Node, given: Arguments): ts.Node[] {
  const value = neededBy(node);
  return value && presence(model, value, given) === DOUBTFUL ? [value] : [];
}

function neededBy(node: ts.Node): ts.Node | undefined {
  if (isAccess(node))
    return ts.isOptionalChain(node) || /^(?:then|catch|finally)$/.test(nameOf(node) ?? '')
      ? undefined
      : node.expression;
  if (ts.isSpreadElement(node)) return node.expression;
  if (ts.isBinaryExpression(node)) return node.operatorToken.getText() === 'in' ? node.right : undefined;
  if (isInvocation(node)) return NEEDS_VALUE.test(node.expression.getText()) ? node.arguments?.[0] : undefined;
  if (!ts.isObjectBindingPattern(node) && !ts.isArrayBindingPattern(node)) return undefined;
  return ts.isVariableDeclaration(node.parent) ? node.parent.initializer : node.parent;
}

function presence(model: Model, expression: ts.Node, given: Arguments, seen = new Set<ts.Node>()): number {
  const node = unwrapAwait(expression);
  if (seen.has(node) || ts.isFunctionLike(node) || ts.isLiteralExpression(node)) return APART;
  if (++steps > MAX_STEPS) return DOUBTFUL;
  const inner = new Set(seen).add(node);
  const most = (parts: readonly (ts.Node | undefined)[]): number =>
    Math.max(APART, ...parts.map((part) => (part ? presence(model, part, given, inner) : APART)));
  const member = (parts: (ts.Node | undefined)[], isSure: boolean): number =>
    most(parts) && (isSure ? THERE : DOUBTFUL);
  const isThere = (): boolean =>
    ALWAYS_THERE.test(nameOf(node) ?? '') || isSetByMiddleware(model, node, (value) => most([value]) !== DOUBTFUL);

  const found = ((): number => {
    if (isBody(model, node)) return THERE;
    if (ts.isIdentifier(node)) {
      const binding = bindingOf(node);
      if (!binding || !enclosingFunction(binding.declaration.name!)) return APART;
      return most([binding.declaration, ...assignmentsTo(binding).map(({ right }) => right)]);
    }
    if (ts.isVariableDeclaration(node)) return most([node.initializer]);
    if (ts.isParameter(node)) {
      const fn = node.parent as FunctionNode;
      if (given.has(node)) return Math.min(most([given.get(node)]), node.initializer ? THERE : DOUBTFUL);
      if (handlersOf(model).has(fn)) return THERE;
      return most(model.flow.callersOf(fn).map((call) => argumentsOf(call)[parametersOf(fn).indexOf(node)]));
    }
    if (ts.isBindingElement(node))
      return most([node.parent.parent]) && (node.initializer || isThere() ? THERE : DOUBTFUL);
    if (isAccess(node)) {
      const parts = [node.expression, ts.isElementAccessExpression(node) ? node.argumentExpression : undefined];
      return most(parts) && (isThere() ? THERE : DOUBTFUL);
    }
    if (isInvocation(node)) {
      if (calledName(node) === 'getStore') return DOUBTFUL;
      const isSure =
        ts.isNewExpression(node) || (GIVES_VALUE.test(calledName(node) ?? '') && !ts.isOptionalChain(node));
      return member([receiverOf(node), ...(node.arguments ?? [])], isSure);
    }
    if (ts.isConditionalExpression(node)) {
      const arms = [node.whenTrue, node.whenFalse];
      return arms.some((arm) => /^(?:undefined|null)$/.test(arm.getText()))
        ? member([node.condition, ...arms], false)
        : most(arms);
    }
    if (ts.isBinaryExpression(node) && node.operatorToken.getText() === '&&') return most([node.left, node.right]);
    if (ts.isBinaryExpression(node) && /^(?:\?\?|\|\|)$/.test(node.operatorToken.getText()))
      return /^(?:undefined|null)$/.test(node.right.getText())
        ? most([node.left])
        : Math.max(Math.min(most([node.left]), THERE), most([node.right]));
    return member(findOwn(node, ts.isIdentifier), true);
  })();
  if (found !== APART && (isAboutSession(model, node) || isSdk(model.flow, node, ANY_SERVER))) return APART;
  return found === DOUBTFUL && isChecked(model, node) ? THERE : found;
}

/** A check may also stand above each call of the helper that reads `req.user`. */
function isChecked(model: Model, value: ts.Node): boolean {
  const fn = isAccess(value) ? enclosingFunction(value) : undefined;
  const calls = fn ? model.flow.callersOf(fn) : [];
  return isGuarded(value) || (calls.length > 0 && calls.every((call) => isGuarded(value, call)));
}

/** The functions that a framework or a runtime calls with a request. */
function handlersOf(model: Model): Set<FunctionNode> {
  return model.memo(handlersOf, () => {
    const mounted = allMounts(model).flatMap(({ handlers }) => handlers.map((each) => handlerAt(model, each)));
    const routes = connectionsOf(model).flatMap(({ setUp }) => [...setUp].slice(0, 1));
    return new Set([
      ...mounted.flatMap(({ functions, wrapped }) => [...functions, ...wrapped]),
      ...routes.flatMap((fn) => mountsOf(model, fn).unmounted),
    ]);
  });
}

/** Whether every route to a read of `req.user` has middleware that calls `next()` only after it has set that. */
function isSetByMiddleware(model: Model, read: ts.Node, hasValue: (value: ts.Node) => boolean): boolean {
  const [name, home] = [nameOf(read), enclosingFunction(read)];
  // Finding the middleware takes far more work than a step.
  if ((steps += 100) > MAX_STEPS) return false;
  const sets = (fn: FunctionNode): boolean => {
    const passes = findAll(fn, ts.isCallExpression).filter(
      (call) => call.arguments.length === 0 && bindingOf(call.expression)?.declaration.parent === fn,
    );
    const stores = findAll(fn, isAssignment).filter(
      ({ left, right, parent }) =>
        isAccess(left) && nameOf(left) === name && parent === enclosingStatement(left) && hasValue(right),
    );
    const isAfterStore = (pass: ts.Node): boolean =>
      stores.some(
        ({ parent, end }) =>
          end <= pass.pos && contains(reachOfStatement(parent), pass) && !ts.findAncestor(pass, ts.isCatchClause),
      );
    return passes.length > 0 && passes.every(isAfterStore);
  };
  const { mounts = [] } = name && home ? mountsOf(model, home) : {};
  return (
    mounts.length > 0 &&
    mounts.every((mount) =>
      [
        ...middlewareBefore(model, mount, mount.verbs?.[0] ?? 'POST').map(({ handler }) => handler),
        ...mount.handlers,
      ].some(
        (handler) =>
          (name === 'auth' && isSdk(model.flow, handler, /^requireBearerAuth\(\)/)) ||
          model.flow.functions(handler).some(sets),
      ),
    )
  );
}

/** The block in which all that follows a statement runs only if it has. */
function reachOfStatement({ parent }: ts.Node): ts.Node {
  const attempt = parent.parent;
  const isOnlyWayOn = ts.isTryStatement(attempt) && attempt.tryBlock === parent && leaves(attempt.catchClause?.block);
  return isOnlyWayOn ? attempt.parent : parent;
}
