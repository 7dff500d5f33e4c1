// Which prompts SDK 2 would list and complete as SDK 1 did. The others get the `promptArguments` adapter.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { calledName, receiverOf, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isExternal } from '../../src/analysis/flow/values.js';
import { isSdk } from '../../src/model/sdk.js';

const PLAIN_TYPE = /^(?:string|enum|number|boolean|literal|email|url|uuid)$/;
const PLAIN_STEP = /^(?:min|max|length|regex|email|url|uuid|int|positive|nonempty|optional|describe)$/;

/** Whether each field is written out, as a simple type with checks, `optional()` and a description. */
export function hasPlainFields(flow: Flow, schema: ts.Node, isZod3: boolean): boolean {
  const node = unwrap(schema);
  if (ts.isIdentifier(node) && node.text === 'undefined') return true;
  if (ts.isCallExpression(node) && calledName(node) === 'object' && node.arguments[0])
    return hasPlainFields(flow, node.arguments[0], isZod3);
  return (
    ts.isObjectLiteralExpression(node) &&
    node.properties.every((each) => ts.isPropertyAssignment(each) && isPlainField(flow, valueOfProperty(each), isZod3))
  );
}

/** `completable(…)` counts only around a whole field, where `moveCompletable` sees its optional. */
function isPlainField(flow: Flow, field: ts.Node, isZod3: boolean): boolean {
  const node = unwrap(field);
  const isCompletable = ts.isCallExpression(node) && isSdk(flow, node.expression, /^completable$/);
  const steps = zodSteps(flow, (isCompletable && node.arguments[0]) || node);
  if (!steps || !PLAIN_TYPE.test(steps[0]!) || !steps.slice(1).every((step) => PLAIN_STEP.test(step))) return false;
  // In zod 4 a description belongs to one link of the chain, and SDK 1 read that of the last.
  return isZod3 || !steps.includes('describe') || steps.at(-1) === 'describe';
}

/** `string` and `optional` for `z.string().optional()`. Undefined for anything but such a chain. */
function zodSteps(flow: Flow, expression: ts.Node): string[] | undefined {
  const node = unwrap(expression);
  const receiver = ts.isCallExpression(node) ? receiverOf(node) : undefined;
  const name = receiver && calledName(node as ts.CallExpression);
  if (!receiver || !name) return undefined;
  const isZod = flow
    .values(receiver)
    .some((each) => ['zod', 'zod/v3', 'zod/v4'].some((from) => isExternal(each, from, /^z?$/)));
  const earlier = isZod ? [] : zodSteps(flow, receiver);
  return earlier && [...earlier, name];
}
