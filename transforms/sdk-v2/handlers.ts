// Handlers are keyed by method name, and requests of the specification need no result schema.
import { quoted } from '../../src/edit/style.js';
import type { Flow } from '../../src/analysis/flow/flow.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk, sdkValues } from '../../src/model/sdk.js';
import {
  calledName,
  isFunction,
  isTypeScript,
  outermostAwait,
  pathOf,
  propertyNamed,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { TASKS } from '../tasks/rules.js';
import { METHODS, isSpecMethod } from '../../src/model/methods.js';
import type { Migration } from './migration.js';
import { checkOwnParams } from './own-params.js';
import { fitResults } from './results.js';
import { UNTRACED } from './rules.js';

export function moveHandler(migration: Migration, call: ts.CallExpression): void {
  const [schema, handler, third] = call.arguments;
  if (!/^set(?:Request|Notification)Handler$/.test(calledName(call) ?? '') || !schema || !handler || third) return;
  const { flow, draft } = migration;
  // A subclass that overrides the method hands on what its callers now pass: a method name.
  if (receiverOf(call)?.kind === ts.SyntaxKind.SuperKeyword && flow.values(schema).length !== 1) return;
  const names = sdkValues(flow, schema, /^\w+Schema$/).map(({ path }) => path);
  const task = names.find((name) => name.includes('Task'));
  if (task) return migration.report(schema, TASKS, 'used', task);
  const method = names.length === 1 && flow.values(schema).length === 1 ? METHODS.get(names[0]!) : undefined;
  if (method) {
    migration.replace(schema, quoted(schema, method));
    checkOwnParams(migration, method, handler);
    return isTypeScript(call) ? fitResults(migration, method, handler) : undefined;
  }
  if (flow.strings(schema).length > 0 || (names.length === 0 && !isSdk(flow, receiverOf(call), /./))) return;

  const own = ownMethod(flow, schema);
  const keyed = draft.support(schema, 'custom-method', 'wholeMessage');
  if (own !== undefined) draft.wrap(schema, `${quoted(schema, own)}, ${keyed}(`, ')');
  else draft.wrap(schema, `${draft.support(schema, 'custom-method', 'methodOf')}(${schema.getText()}), ${keyed}(`, ')');
}

/** The method of `z.object({ method: z.literal('x') })`, or of a schema that extends one of the SDK's. */
function ownMethod(flow: Flow, schema: ts.Node): string | undefined {
  const [value, second] = flow.values(schema);
  if (second || value?.kind !== 'external' || !value.site || !ts.isCallExpression(value.site)) return undefined;
  const shape = value.site.arguments[0] && unwrap(value.site.arguments[0]);
  const property = shape && ts.isObjectLiteralExpression(shape) && propertyNamed(shape, 'method');
  if (!/^[\w.]+\(\)$/.test(value.path)) return undefined;
  if (!property) return value.module === 'sdk' ? METHODS.get(value.path.split('.')[0]!) : undefined;
  const literal = valueOfProperty(property);
  const methods = ts.isCallExpression(literal) && literal.arguments[0] ? flow.strings(literal.arguments[0]) : [];
  return methods.length === 1 ? methods[0] : undefined;
}

export function dropResultSchema(migration: Migration, call: ts.CallExpression): void {
  const { flow, draft } = migration;
  const [request, schema] = call.arguments;
  if (calledName(call) === 'callTool' && mayHideSchema(flow, call))
    return migration.report(call, UNTRACED, 'callToolArguments');
  if (!request || !schema) return;
  if (calledName(call) === 'callTool') return moveCallTool(migration, call, request, schema);
  if (!/request/i.test(calledName(call) ?? '') && !/schema/i.test(schema.getText())) return;
  const [name] = sdkValues(flow, schema, /^\w+Result\w*Schema$/).map(({ path }) => path);
  if (!name || !isSdk(flow, call.expression, /\.(?:sendRequest|request)$/)) return;
  const [method, second] = flow.members(request, 'method');
  if (second || method?.kind !== 'string' || !isSpecMethod(method.node.text)) return;
  // Without the schema, the result's type follows from a method that must not have widened to `string`.
  if (isTypeScript(call) && calledName(call) === 'request' && !ts.isObjectLiteralExpression(request)) return;
  draft.removeItems(call.arguments, [schema]);
  migration.forget(schema);
  if (!isTypeScript(call) || !name.startsWith('CreateMessage')) return;
  const type = migration.name(call, name.replace(/Schema$/, ''), { isType: true });
  const awaited = outermostAwait(call);
  if (ts.isAwaitExpression(awaited)) draft.wrap(awaited, '(', `) as ${type}`);
  else migration.cast(awaited, ts.isAwaitExpression(unwrap(awaited)) ? type : `Promise<${type}>`);
}

/** `callTool(params, schema, options)` lost its second parameter. */
function moveCallTool(
  migration: Migration,
  call: ts.CallExpression,
  params: ts.Expression,
  schema: ts.Expression,
): void {
  const { flow, draft } = migration;
  const isClient = isSdk(flow, receiverOf(call), /^Client\(\)$/);
  if (!isClient && flow.callees(call).length > 0) return;
  const isDefault =
    isSdk(flow, schema, /CallToolResultSchema$/) ||
    (/^(?:undefined|null|void 0)$/.test(unwrap(schema).getText()) && (isClient || call.arguments.length === 3));
  const callee = unwrap(call.expression);
  const isSchema = flow.values(schema).some((value) => value.kind === 'external' && /^(?:zod|sdk)/.test(value.module));
  if (isDefault) {
    draft.removeItems(call.arguments, [schema]);
    migration.forget(schema);
  } else if (isClient && isSchema && ts.isPropertyAccessExpression(callee)) {
    migration.replace(callee.name, 'request');
    draft.wrap(params, `{ method: ${quoted(call, 'tools/call')}, params: `, ' }');
  } else if (isClient && call.arguments.length > 2 && !flow.program.sources.isTest(pathOf(call)))
    migration.report(call, UNTRACED, 'callToolArguments');
}

/** `client.callTool(...args)`, unless every caller of the function around it passes the parameters alone. */
function mayHideSchema(flow: Flow, call: ts.CallExpression): boolean {
  const index = call.arguments.findIndex(ts.isSpreadElement);
  if (index < 0 || index > 1 || flow.program.sources.isTest(pathOf(call))) return false;
  if (!isSdk(flow, receiverOf(call), /^Client\(\)$/)) return false;
  const rest = bindingOf((call.arguments[index] as ts.SpreadElement).expression)?.declaration;
  if (!rest || !ts.isParameter(rest) || !rest.dotDotDotToken || !isFunction(rest.parent)) return true;
  const most = rest.parent.parameters.length - index;
  const callers = flow.callersOf(rest.parent).map((each) => [...(each.arguments ?? [])]);
  return callers.length === 0 || callers.some((given) => given.length > most || given.some(ts.isSpreadElement));
}
