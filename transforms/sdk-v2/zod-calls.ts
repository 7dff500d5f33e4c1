// Calls that combine zod schemas with the SDK's.
import { isSdk } from '../../src/model/sdk.js';
import { calledName, nameOf, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { type Value, isExternal } from '../../src/analysis/flow/values.js';
import type { Migration } from './migration.js';
import { ZOD } from './rules.js';

/** SDK 2 looks for a completer inside an optional of zod 4, and no longer on it. */
export function moveCompletable(migration: Migration, call: ts.CallExpression): void {
  const { flow, draft } = migration;
  const [schema] = call.arguments;
  if (!schema || !isSdk(flow, call.expression, /^completable$/) || migration.zod.needsAdapter) return;
  if (nameOf(call.parent) === 'optional') return;
  let link: ts.Node = schema;
  while (ts.isCallExpression(link) && /^(?:describe|meta)$/.test(calledName(link) ?? '')) link = receiverOf(link)!;
  const inner =
    ts.isCallExpression(link) && calledName(link) === 'optional' && link.arguments.length === 0 && receiverOf(link);
  const isOptional = flow
    .values(schema)
    .some((value) => value.kind === 'external' && /optional\(\)(?:\.describe\(\))?$/.test(value.path));
  if (inner) draft.replaceRange(link, inner.end, link.end, '');
  // A second optional around the completer keeps the first one's description where it was.
  if (inner || isOptional) draft.wrap(call, '', '.optional()');
}

export function checkZodMix(migration: Migration, call: ts.CallExpression): void {
  const { flow } = migration;
  if (migration.zod.major !== 3 || call.arguments.length === 0) return;
  const isZod3 = (value: Value): boolean => isExternal(value, 'zod', /./) || isExternal(value, 'zod/v3', /./);
  const isSdkSchema = (value: Value): boolean =>
    isExternal(value, 'sdk', /^\w+Schema(?:\.shape\.\w+|\.(?:optional|array)\(\))*(?:\.(?:extend|merge|and|or))?$/);
  const callee = flow.values(call.expression);
  const other = callee.some(isZod3) ? isSdkSchema : callee.some(isSdkSchema) ? isZod3 : undefined;
  if (!other || /parse/i.test(calledName(call) ?? '')) return;
  if (call.arguments.some((each) => [...flow.values(each), ...flow.members(each, undefined)].some(other)))
    migration.report(call, ZOD, 'mixed');
}
