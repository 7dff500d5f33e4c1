// What a test of the session comes to for a client that sends initialize, and no session id.
import { assignmentsTo, bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  enclosingFunction,
  findOwn,
  isAccess,
  isInvocation,
  nameOf,
  receiverOf,
  unwrapAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { directReachOf } from '../reach.js';
import {
  type Arguments,
  isAboutSession,
  isOpeningTest,
  namesId,
  readsIdOffRequest,
  withArguments,
} from './session-parts.js';

/** `missing` is the session id, and whatever is looked up by it. Undefined where it cannot be told. */
type Outcome = boolean | 'missing' | undefined;

/** Names and helpers may lead back to themselves, so the work on one test is bounded. */
const MAX_STEPS = 400;
let steps = 0;

export function truthForNewClient(model: Model, test: ts.Node, given: Arguments): boolean | undefined {
  steps = 0;
  const truth = truthOf(model, test, given);
  return steps > MAX_STEPS ? undefined : truth;
}

function truthOf(model: Model, test: ts.Node, given: Arguments): boolean | undefined {
  const outcome = outcomeOf(model, test, given);
  return outcome === 'missing' ? false : outcome;
}

/** Whether a part of a test that cannot be told is about sessions, and not about the body. */
export function hangsOnSessions(model: Model, test: ts.Node, given: Arguments): boolean {
  const node = unwrapAwait(test);
  if (truthForNewClient(model, node, given) !== undefined) return false;
  if (ts.isPrefixUnaryExpression(node)) return hangsOnSessions(model, node.operand, given);
  if (ts.isBinaryExpression(node) && /^(?:&&|\|\|)$/.test(node.operatorToken.getText()))
    return [node.left, node.right].some((each) => hangsOnSessions(model, each, given));
  const source = (bindingOf(node)?.declaration as ts.VariableDeclaration | undefined)?.initializer;
  if (source && source.end <= node.pos && hangsOnSessions(model, source, given)) return true;
  const code = [node, ...directReachOf(model, [node])];
  return code.some(
    (part) => findOwn(part, (each) => isAboutSession(model, each) && !isOpeningTest(model, each)).length > 0,
  );
}

function outcomeOf(model: Model, expression: ts.Node | undefined, given: Arguments): Outcome {
  const node = expression && unwrapAwait(expression);
  if (!node || ++steps > MAX_STEPS) return undefined;
  const of = (part: ts.Node | undefined): Outcome => outcomeOf(model, part, given);
  const truth = (part: ts.Node): boolean | undefined => truthOf(model, part, given);
  const ifMissing = (parts: (ts.Node | undefined)[], outcome: Outcome): Outcome =>
    parts.some((part) => of(part) === 'missing') ? outcome : undefined;

  if (isOpeningTest(model, node)) return !(ts.isBinaryExpression(node) && node.operatorToken.getText().startsWith('!'));
  if (readsIdOffRequest(model, node) || /^(?:undefined|null|''|"")$/.test(node.getText())) return 'missing';
  if (/^(?:true|false)$/.test(node.getText())) return node.getText() === 'true';
  if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken) {
    const inner = truth(node.operand);
    return inner === undefined ? undefined : !inner;
  }
  if (ts.isIdentifier(node)) return variableAt(model, node, given);
  if (ts.isTypeOfExpression(node)) return ifMissing([node.expression], 'missing');
  if (ts.isConditionalExpression(node)) {
    const condition = truth(node.condition);
    return condition === undefined ? undefined : of(condition ? node.whenTrue : node.whenFalse);
  }
  if (isAccess(node))
    return ifMissing(
      [node.expression, ts.isElementAccessExpression(node) ? node.argumentExpression : undefined],
      'missing',
    );
  if (isInvocation(node)) {
    const [helper, other] = model.flow.callees(node);
    if (helper)
      return other || given.has(helper) ? undefined : resultOf(model, helper.body!, withArguments(given, helper, node));
    if (calledName(node) === 'Boolean' && node.arguments?.[0]) return truth(node.arguments[0]);
    const key = /^(?:get|has|isArray|String)$/.test(calledName(node) ?? '') ? node.arguments?.[0] : undefined;
    return ifMissing([receiverOf(node), key], 'missing');
  }
  if (!ts.isBinaryExpression(node)) return undefined;
  const [operator, { left, right }] = [node.operatorToken.getText(), node];
  if (/^(?:in|>|instanceof)$/.test(operator)) return ifMissing([left], false);
  if (/^[!=]==?$/.test(operator)) {
    const isEqual = of(right) === 'missing' || /^.undefined.$/.test(right.getText());
    return ifMissing(
      [left],
      isEqual || ts.isLiteralExpression(right) ? isEqual === operator.startsWith('=') : undefined,
    );
  }
  if (!/^(?:&&|\|\||\?\?)$/.test(operator)) return undefined;
  const [first, decisive] = [truth(left), operator !== '&&'];
  if (first !== undefined) return of(first === decisive ? left : right);
  return truth(right) === decisive ? decisive : undefined;
}

/** A local variable's first value, if nothing above this use gives it another. */
function variableAt(model: Model, use: ts.Identifier, given: Arguments): Outcome {
  const binding = bindingOf(use);
  if (!binding || !enclosingFunction(binding.declaration.name!)) return undefined;
  const { declaration } = binding;
  if (ts.isBindingElement(declaration)) {
    const { initializer } = ts.walkUpBindingElementsAndPatterns(declaration) as ts.VariableDeclaration;
    const isId = initializer && namesId(initializer, nameOf(declaration) ?? '');
    return isId || outcomeOf(model, initializer, given) === 'missing' ? 'missing' : undefined;
  }
  const passed =
    ts.isParameter(declaration) && !given.has(declaration)
      ? model.flow.callersOf(declaration.parent as FunctionNode)
      : [];
  if (passed.length > 0) {
    const fn = declaration.parent as FunctionNode;
    const outcomes = new Set(
      given.has(fn) ? [] : passed.map((call) => variableAt(model, use, withArguments(given, fn, call))),
    );
    return outcomes.size === 1 ? [...outcomes][0] : undefined;
  }
  const first = ts.isVariableDeclaration(declaration) && declaration.end <= use.pos ? declaration : undefined;
  const start =
    first && !first.initializer ? 'missing' : outcomeOf(model, first?.initializer ?? given.get(declaration), given);
  const keeps = (store: ts.BinaryExpression): boolean =>
    store.end > use.pos || isPassedBy(model, store, given) || outcomeOf(model, store.right, given) === start;
  return assignmentsTo(binding).every(keeps) ? start : undefined;
}

/** Whether code is in an arm that a new client does not take. */
function isPassedBy(model: Model, code: ts.Node, given: Arguments): boolean {
  const isOtherArm = (node: ts.Node): boolean | 'quit' => {
    const { parent } = node;
    if (!parent || ts.isFunctionLike(node)) return 'quit';
    if (!ts.isIfStatement(parent) || node === parent.expression) return false;
    return truthOf(model, parent.expression, given) === (node !== parent.thenStatement);
  };
  return ts.findAncestor(code, isOtherArm) !== undefined;
}

/** What the first `return` that a new client reaches gives. */
function resultOf(model: Model, body: ts.Node, given: Arguments): Outcome {
  if (!ts.isBlock(body)) return outcomeOf(model, body, given);
  const outcomes = new Set<Outcome>();
  for (const exit of findOwn(body, ts.isReturnStatement).filter((each) => !isPassedBy(model, each, given))) {
    outcomes.add(exit.expression ? outcomeOf(model, exit.expression, given) : 'missing');
    const { parent } = ts.isBlock(exit.parent) ? exit.parent : exit;
    const isSure =
      ts.isIfStatement(parent) && parent.parent === body && truthOf(model, parent.expression, given) !== undefined;
    if (isSure) break;
  }
  return outcomes.size > 1 ? undefined : outcomes.size === 0 ? 'missing' : [...outcomes][0];
}
