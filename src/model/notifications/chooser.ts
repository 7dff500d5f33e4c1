// Whether a send is meant for everyone who subscribes. Only then may it be told to every stream.
import { bindingOf } from '../../analysis/syntax/scope.js';
import { calledName, isAccess, receiverOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { isSdk } from '../sdk.js';
import type { Chain } from '../servers/chains.js';
import { audienceTest, isSubscriptionState, usesRegistry } from './audience.js';
import { type Gate, gatesAround, sourceOf } from './gates.js';
import { type Send, resourceOf } from './sends.js';

const Kind = ts.SyntaxKind;
const OWN_ID = /^(?:sessionKey\(.*\)|(?:ctx|extra|context)\.sessionId)!?$/;

/** The first thing that picks recipients by more than their subscriptions. Undefined if nothing does. */
export function chooserOf(model: Model, send: Send, chain: Chain): ts.Node | undefined {
  if (!usesRegistry(model, chain)) return undefined;
  const resource = send.change === 'resourceUpdated' ? resourceOf(send) : undefined;
  const isAudience = audienceTest(model, chain, resource && bindingOf(resource.node)?.declaration);
  const gates = chain.steps.flatMap(gatesAround).filter((gate) => gate.test && isAudience(gate.test));
  const isUri = (node: ts.Node | undefined): boolean =>
    node !== undefined &&
    resource !== undefined &&
    (node.getText() === resource.node.getText() + resource.path || /\buri$/i.test(node.getText()));

  /** A whole collection, or the subscribers of the resource. */
  function isEveryone(given: ts.Node): boolean {
    const node = unwrap(given);
    const source = localSource(node);
    if (source) return isEveryone(source);
    if (ts.isBinaryExpression(node))
      return /^(?:\?\?|\|\|)$/.test(node.operatorToken.getText()) && isEveryone(node.left);
    if (ts.isSpreadElement(node)) return isEveryone(node.expression);
    if (ts.isArrayLiteralExpression(node)) return node.elements.length === 1 && isEveryone(node.elements[0]!);
    if (ts.isElementAccessExpression(node)) return isUri(node.argumentExpression);
    if (ts.isPropertyAccessExpression(node))
      return (
        node.expression.kind === Kind.ThisKeyword || isSubscriptionState(model, node) || isEveryone(node.expression)
      );
    if (!ts.isCallExpression(node)) return ts.isIdentifier(node);
    const [name, receiver, first] = [calledName(node) ?? '', receiverOf(node), node.arguments[0]];
    const [callee, other] = model.flow.callees(node);
    if (callee) return !other && model.flow.returned(callee).every(isEveryone);
    if (name === 'get') return isUri(first);
    return /^(?:values|entries|keys|from|slice)$/.test(name) && receiver !== undefined && isEveryone(first ?? receiver);
  }

  /** Asks only whether a client is there, has subscribed, or is not the one that made the change. */
  function isPlainTest(given: ts.Node, wanted: boolean): boolean {
    const node = unwrap(given);
    if (ts.isPrefixUnaryExpression(node)) return isPlainTest(node.operand, !wanted);
    if (ts.isBinaryExpression(node)) {
      const operator = node.operatorToken.getText();
      const sides = [node.left, node.right];
      if (/^(?:&&|\|\||\?\?)$/.test(operator))
        return sides.every((side) => !isAudience(side) || isPlainTest(side, wanted));
      if (sides.some((side) => OWN_ID.test(side.getText()))) return operator.startsWith('!') === wanted;
      return /^(?:undefined|null|0)$/.test(node.right.getText()) && isPlainTest(node.left, wanted);
    }
    if (ts.isCallExpression(node)) {
      const [callee, other] = model.flow.callees(node);
      if (callee) return !other && model.flow.returned(callee).every((each) => isPlainTest(each, wanted));
      const receiver = receiverOf(node);
      if (calledName(node) === 'isConnected') return true;
      return (
        /^(?:has|includes|get)$/.test(calledName(node) ?? '') &&
        receiver !== undefined &&
        (isUri(node.arguments[0]) || (isEveryone(receiver) && isSubscriptionState(model, receiver)))
      );
    }
    if (isAccess(node) && /\.(?:size|length)$/.test(node.getText())) return true;
    const isObject = model.flow.values(node).some(({ kind }) => kind === 'object' || kind === 'instance');
    const source = localSource(node);
    return (
      isSdk(model.flow, node, /./) ||
      isSubscriptionState(model, node) ||
      (ts.isIdentifier(node) && isObject) ||
      (source !== undefined && isPlainTest(source, wanted))
    );
  }

  const isPlain = (gate: Gate): boolean =>
    gate.kind === 'loop' ? isEveryone(gate.test) : gate.kind === 'condition' && isPlainTest(gate.test, gate.wanted);
  // With no loop, one recipient was looked up.
  return (
    gates.find((gate) => !isPlain(gate))?.test ?? (gates.some(({ kind }) => kind === 'loop') ? undefined : send.call)
  );
}

/** What a function's own constant stands for. The item of a loop stands for itself. */
function localSource(node: ts.Node): ts.Node | undefined {
  const declaration = bindingOf(node)?.declaration;
  const isConstant = declaration && ts.isVariableDeclaration(declaration) && declaration.initializer;
  const source = isConstant ? sourceOf(declaration) : undefined;
  const isFresh = source && (ts.isNewExpression(source) || /^(?:\[\]|\{\})$/.test(source.getText()));
  const isLocal = declaration && ts.findAncestor(declaration, ts.isFunctionLike);
  return isLocal && !isFresh ? source : undefined;
}
