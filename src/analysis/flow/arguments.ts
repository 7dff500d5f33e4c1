// Which argument goes with which parameter.
import { asyncBodyOf } from '../syntax/calls.js';
import { type Invocation, calledName } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';

/** The arguments that a call gives to the function that it runs. */
export function argumentsOf(call: Invocation): readonly ts.Expression[] {
  const args = call.arguments ?? [];
  if (asyncBodyOf(call)) return ts.isArrayLiteralExpression(args[1]!) ? args[1].elements : [];
  return calledName(call) === 'call' && args[0]?.kind === ts.SyntaxKind.ThisKeyword ? args.slice(1) : args;
}
