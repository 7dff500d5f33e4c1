// Where a trace is incomplete, and the values that the flow does not keep.
import { assignmentsTo, bindingOf } from '../syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  isAccess,
  isAwait,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
  unwrap,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Answer, Unknown } from './answer.js';
import { type Flow, indexOf } from './flow.js';
import { argumentsGivenFor } from './link.js';
import { PRIMITIVE, type Value, external, valueOf } from './values.js';

const Kind = ts.SyntaxKind;
const CHOICES = new Set([Kind.QuestionQuestionToken, Kind.BarBarToken, Kind.AmpersandAmpersandToken]);
const TYPES: Record<string, string> = { array: 'Array', derived: 'Array', string: 'String', primitive: 'String' };

export function traceOf(flow: Flow, start: ts.Node, seen = new Set<ts.Node>()): Answer<Value> {
  const node = unwrap(start);
  const values = flow.values(start);
  if (seen.has(node)) return { values, unknowns: [] };
  seen.add(node);
  const from = (parts: (ts.Node | undefined)[], own: Unknown[] = []): Answer<Value> => {
    const answers = parts.map((part) => (part ? traceOf(flow, part, seen) : { values: [PRIMITIVE], unknowns: [] }));
    return {
      values: [...new Set([...values, ...answers.flatMap((each) => each.values)])],
      unknowns: [...own, ...answers.flatMap((each) => each.unknowns)],
    };
  };
  const binding = bindingOf(node);
  const declaration = binding?.declaration ?? node;
  const assigned = binding ? assignmentsTo(binding).map(({ right }) => right) : [];
  if (ts.isParameter(declaration)) {
    const { unknowns } = flow.traceCallers(declaration.parent as FunctionNode);
    if (unknowns.length === 0) return from([...argumentsGivenFor(flow, declaration), ...assigned]);
    if (values.length > 0) return { values, unknowns: [] };
    const isHandler = unknowns.every(({ node: { parent } }) => /^[^(]*\.(?:register\w+|tool)\(/.test(parent.getText()));
    return isHandler
      ? { values: [valueOf('data', declaration)], unknowns: [] }
      : { values, unknowns: [{ node: declaration, reason: 'outside-caller' }] };
  }
  if (ts.isVariableDeclaration(declaration) && ts.isVariableStatement(declaration.parent.parent))
    return from([declaration.initializer, ...assigned]);
  if (ts.isConditionalExpression(node)) return from([node.whenTrue, node.whenFalse]);
  if (ts.isBinaryExpression(node) && CHOICES.has(node.operatorToken.kind)) return from([node.left, node.right]);
  if (isAwait(node)) return from([node.expression]);
  if (isAccess(node) || ts.isBindingElement(declaration)) {
    const owner = traceOf(flow, isAccess(node) ? node.expression : declaration.parent.parent, seen);
    const isCalled = isInvocation(node.parent) && node.parent.expression === node;
    const builtIn = owner.values.flatMap((value): Value[] => {
      if (value.kind === 'data') return [isCalled ? external('builtin', `Data.${nameOf(node)}`) : value];
      const type = TYPES[value.kind];
      return type && isCalled ? [external('builtin', `${type}.${nameOf(node)}`)] : [];
    });
    const all = [...values, ...builtIn];
    return { values: all.length + owner.unknowns.length > 0 ? all : [PRIMITIVE], unknowns: owner.unknowns };
  }
  if (isInvocation(node)) {
    const callee = traceOf(flow, node.expression, seen);
    const isPlain = callee.values.some((value) => value.kind === 'external' && value.module === 'builtin');
    const returned = ts.isNewExpression(node) ? [] : flow.callees(node).flatMap((fn) => flow.returned(fn));
    return from(isPlain && values.length === 0 ? [undefined] : returned, [...callee.unknowns]);
  }
  if (values.length > 0 || isFunction(node)) return { values, unknowns: [] };
  const isPrimitive =
    ts.isLiteralExpression(node) ||
    ts.isTemplateExpression(node) ||
    ts.isBinaryExpression(node) ||
    ts.isPrefixUnaryExpression(node) ||
    ts.isPostfixUnaryExpression(node) ||
    ts.isTypeOfExpression(node) ||
    /^(?:true|false|null|undefined)$/.test(node.getText());
  return isPrimitive ? from([undefined]) : { values, unknowns: [{ node, reason: 'unsupported' }] };
}

export function calleesOf(flow: Flow, call: Invocation): Answer<Value> {
  const { values, unknowns } = flow.trace(call.expression);
  const own = flow.callees(call).map((fn) => valueOf('function', fn));
  return { values: [...own, ...values.filter(({ kind }) => kind === 'external')], unknowns };
}

/** The arguments through which a value reaches code outside the project. */
export function escapesOf(flow: Flow, value: Value): Unknown[] {
  return [...flow.files]
    .flatMap((file) => indexOf(file).calls)
    .filter((call) => flow.callees(call).length === 0)
    .flatMap((call) => [...(call.arguments ?? [])])
    .filter((argument) => flow.values(argument).includes(value))
    .map((argument) => ({ node: outermost(argument), reason: 'escapes' }));
}
