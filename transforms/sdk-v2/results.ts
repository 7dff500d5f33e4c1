// SDK 1 let a low-level handler return any object. SDK 2 checks its type, which widened literals then fail.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  type FunctionNode,
  findAll,
  hasModifier,
  isFunction,
  isInvocation,
  nameOf,
  propertyNamed,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { quoted } from '../../src/edit/style.js';
import type { Migration } from './migration.js';
import { KNOWN_TAG, RESULTS, type Result, embedsResource, fits, returnsFit, tagsIn, typeFits } from './result-types.js';

/** Past this many assertions in one handler, a single one on the handler is the smaller change. */
const MAX_ASSERTIONS = 3;
const TOOL_KEY = /^(?:name|title|description|inputSchema|outputSchema|annotations|icons|_meta)$/;

export function fitResults(migration: Migration, method: string, callback: ts.Expression): void {
  const { flow } = migration;
  const result = RESULTS.get(method);
  const handler = unwrap(callback);
  if (!result) return;
  if (!isFunction(handler)) {
    const functions = flow.functions(callback);
    if (functions.length === 0 || !functions.every((fn) => returnsFit(flow, fn, result, 1)))
      leaveUnchecked(migration, method, callback);
  } else if (handler.type) {
    if (!typeFits(flow, handler.type, result)) leaveUnchecked(migration, method, callback);
  } else {
    const misfits = flow.returned(handler).filter((each) => !fits(flow, each, result, 0));
    if (misfits.length > MAX_ASSERTIONS || !misfits.every((each) => overlaps(flow, each, result)))
      leaveUnchecked(migration, method, callback);
    else for (const each of misfits) assertResult(migration, each, result);
  }
}

/** The handler's parameters keep their types, and the SDK goes on checking its result when it runs. */
function leaveUnchecked(migration: Migration, method: string, callback: ts.Expression): void {
  const type = migration.draft.support(callback, 'sdk1-types', 'UncheckedHandler', { isType: true });
  migration.cast(callback, `${type}<${quoted(callback, method)}>`);
}

function toolsOf(returned: ts.Expression, { list }: Result): ts.Node | undefined {
  const inner = unwrap(returned);
  const tools = list === 'tools' && ts.isObjectLiteralExpression(inner) && propertyNamed(inner, 'tools');
  return tools ? valueOfProperty(tools) : undefined;
}

function assertResult(migration: Migration, returned: ts.Expression, result: Result): void {
  const { flow } = migration;
  const inner = unwrap(returned);
  const tools = toolsOf(returned, result);
  if (tools) return migration.cast(tools, `${migration.name(tools, 'Tool', { isType: true })}[]`);
  const type = migration.name(returned, result.type, { isType: true });
  if (!ts.isCallExpression(inner)) return migration.cast(returned, type);
  const callees = flow.callees(inner);
  const isAsync = (fn: FunctionNode): boolean =>
    hasModifier(fn, ts.SyntaxKind.AsyncKeyword) || /^Promise\b/.test(fn.type?.getText() ?? '');
  const isPlain = (fn: FunctionNode): boolean =>
    !isAsync(fn) && flow.returned(fn).every((each) => ts.isObjectLiteralExpression(unwrap(each)));
  const all = (test: (fn: FunctionNode) => boolean): boolean => callees.length > 0 && callees.every(test);
  migration.cast(returned, all(isAsync) ? `Promise<${type}>` : all(isPlain) ? type : `${type} | Promise<${type}>`);
}

/** TypeScript refuses an assertion between types that do not overlap. */
function overlaps(flow: Flow, returned: ts.Expression, result: Result): boolean {
  const tools = toolsOf(returned, result);
  if (tools) return areTools(flow, tools) && !isReadonly(flow, tools);
  const declaration = bindingOf(returned)?.declaration;
  const source = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
  const mayBePromise = ts.isNewExpression(returned) || (source !== undefined && isInvocation(source));
  return !mayBePromise && result.list !== 'tools' && !isReadonly(flow, returned) && !isForeign(flow, returned, result);
}

function areTools(flow: Flow, list: ts.Node): boolean {
  const items = flow.members(list, undefined);
  return (
    items.length > 0 &&
    items.every(
      (item) => item.kind === 'object' && item.node.properties.every((each) => TOOL_KEY.test(nameOf(each) ?? '')),
    )
  );
}

function isForeign(flow: Flow, returned: ts.Node, { list }: Result): boolean {
  return flow.values(returned).some((value) => {
    if (value.kind !== 'object') return false;
    const hasOddTag = tagsIn(value.node).some((tag) => ts.isStringLiteralLike(tag) && !KNOWN_TAG.test(tag.text));
    const hasNull = findAll(value.node, ts.isPropertyAssignment).some(
      ({ initializer }) => initializer.kind === ts.SyntaxKind.NullKeyword,
    );
    const property = propertyNamed(value.node, list);
    const isBorrowed = property && list === 'contents' && !findAll(property, ts.isObjectLiteralExpression).length;
    return !property || isBorrowed || hasOddTag || hasNull || embedsResource(value.node);
  });
}

function isReadonly(flow: Flow, node: ts.Node): boolean {
  const isFrozen = (each: ts.Node): boolean =>
    ts.isAssertionExpression(each) && ts.isConstTypeReference(each.type) && !ts.isLiteralExpression(each.expression);
  const values = [...flow.values(node), ...flow.members(node, undefined)];
  return values.some(
    (value) =>
      'node' in value && (isFrozen(value.node.parent ?? value.node) || findAll(value.node, isFrozen).length > 0),
  );
}
