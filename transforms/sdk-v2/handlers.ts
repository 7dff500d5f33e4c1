// Handlers are keyed by method name, and requests of the specification need no result schema.
import { quoted } from '../../src/edit/style.js';
import { isSdk, sdkValues } from '../../src/model/sdk.js';
import { calledName, receiverOf } from '../../src/model/syntax.js';
import type { ts } from '../../src/model/typescript.js';
import { METHODS, isSpecMethod } from './methods.js';
import type { Migration } from './migration.js';
import { tasks, untraced } from './rules.js';

export function moveHandler(migration: Migration, call: ts.CallExpression): void {
  const [schema, handler, third] = call.arguments;
  if (!/^set(?:Request|Notification)Handler$/.test(calledName(call) ?? '') || !schema || !handler || third) return;
  const { flow } = migration;
  const names = sdkValues(flow, schema, /^\w+Schema$/).map(({ path }) => path);
  const method = names.length === 1 ? METHODS.get(names[0]!) : undefined;
  if (method) return migration.replace(schema, quoted(schema, method));
  if (names.some((name) => name.includes('Task'))) return migration.report(schema, tasks(names[0]!));
  if (flow.strings(schema).length > 0 || !isSdk(flow, receiverOf(call), /./)) return;
  migration.report(schema, untraced('This schema is not one of the SDK.', 'Name the method.'));
}

export function dropResultSchema(migration: Migration, call: ts.CallExpression): void {
  const { flow } = migration;
  const [request, schema] = call.arguments;
  if (!request || !schema) return;
  const isCallTool = calledName(call) === 'callTool' && isSdk(flow, receiverOf(call), /^Client\(\)$/);
  if (isCallTool) {
    if (schema.getText() !== 'undefined' && !isSdk(flow, schema, /Schema$/)) return;
  } else {
    if (!isSdk(flow, schema, /^\w+Result\w*Schema$/) || !isSdk(flow, call.expression, /\.(?:sendRequest|request)$/))
      return;
    const methods = flow.members(request, 'method');
    if (methods.length !== 1 || methods[0]!.kind !== 'string' || !isSpecMethod(methods[0]!.node.text)) return;
  }
  migration.draft.removeItems(call.arguments, [schema]);
  migration.forget(schema);
}
