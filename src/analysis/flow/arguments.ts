// Which argument goes with which parameter.
import { asyncBodyOf, parametersOf } from '../syntax/calls.js';
import { type FunctionNode, type Invocation, calledName } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Flow } from './flow.js';

/** The arguments that a call gives to the function that it runs. */
export function argumentsOf(call: Invocation): readonly ts.Expression[] {
  const args = call.arguments ?? [];
  if (asyncBodyOf(call)) return ts.isArrayLiteralExpression(args[1]!) ? args[1].elements : [];
  return calledName(call) === 'call' && args[0]?.kind === ts.SyntaxKind.ThisKeyword ? args.slice(1) : args;
}

/** What each caller gives for a parameter. Undefined stands for one that leaves it out. */
export function argumentsGivenFor(flow: Flow, parameter: ts.ParameterDeclaration): (ts.Expression | undefined)[] {
  const fn = parameter.parent as FunctionNode;
  return flow.callersOf(fn).map((call) => argumentsOf(call)[parametersOf(fn).indexOf(parameter)]);
}
