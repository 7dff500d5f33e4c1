// Calls that combine zod schemas with the SDK's.
import { isSdk } from '../../src/model/sdk.js';
import { calledName, contains, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { type Value, isExternal } from '../../src/analysis/flow/values.js';
import type { Migration } from './migration.js';
import { ZOD } from './rules.js';

/** All the methods of zod 3 that take another schema. */
const TAKES_SCHEMAS =
  /^(?:(?:strictO|o)bject|(?:discriminatedU|u)nion|array|tuple|rest|record|map|set|intersection|optional|nullable|promise|function|args|returns|effect|transformer|preprocess|pipe(?:line)?|extend|augment|setKey|catchall|merge|and|or|create)$/;

/** SDK 2 looks for a completer inside an optional of zod 4, and no longer on it. */
export function moveCompletable(migration: Migration, call: ts.CallExpression): void {
  const { flow, draft } = migration;
  const [schema] = call.arguments;
  if (!schema || migration.zod.needsAdapter) return;
  // Any other completer is in a prompt that gets the `promptArguments` adapter.
  if (!ts.isPropertyAssignment(call.parent) || !migration.plainPrompts.some((each) => contains(each, call))) return;
  if (!isSdk(flow, call.expression, /^completable$/)) return;
  let link: ts.Node = schema;
  while (ts.isCallExpression(link) && calledName(link) === 'describe') link = receiverOf(link)!;
  if (!ts.isCallExpression(link) || calledName(link) !== 'optional') return;
  draft.replaceRange(link, receiverOf(link)!.end, link.end, '');
  draft.wrap(call, '', '.optional()');
}

export function checkZodMix(migration: Migration, call: ts.CallExpression): void {
  const { flow } = migration;
  if (migration.zod.major !== 3 || call.arguments.length === 0) return;
  const isZod3 = (value: Value): boolean => isExternal(value, 'zod', /./) || isExternal(value, 'zod/v3', /./);
  const isSdkSchema = (value: Value): boolean =>
    isExternal(value, 'sdk', /^\w+Schema(?:\.shape\.\w+|\.(?:optional|array)\(\))*(?:\.(?:extend|merge|and|or))?$/);
  const name = calledName(call) ?? '';
  if (receiverOf(call) ? !TAKES_SCHEMAS.test(name) : /parse/i.test(name)) return;
  const callee = flow.values(call.expression);
  const other = callee.some(isZod3) ? isSdkSchema : callee.some(isSdkSchema) ? isZod3 : undefined;
  if (!other) return;
  if (call.arguments.some((each) => [...flow.values(each), ...flow.members(each, undefined)].some(other)))
    migration.report(call, ZOD, 'mixed');
}
