// SDK 1 let a low-level handler return any object. SDK 2 checks its type, which widened literals then fail.
import type { Flow } from '../../src/analysis/flow/flow.js';
import {
  type FunctionNode,
  findAll,
  hasModifier,
  isFunction,
  nameOf,
  propertyNamed,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';
import { KNOWN_TAG, RESULTS, type Result, embedsResource, fits, returnsFit, tagsIn, typeFits } from './result-types.js';

/** Past this many assertions in one handler, a single annotation is the smaller change. */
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
      migration.cast(callback, 'never');
  } else if (handler.type) {
    if (!typeFits(flow, handler.type, result)) returnAnything(migration, handler);
  } else {
    const misfits = flow.returned(handler).filter((each) => !fits(flow, each, result, 0));
    if (misfits.length > MAX_ASSERTIONS) returnAnything(migration, handler);
    else for (const each of misfits) assertResult(migration, each, result);
  }
}

function returnAnything(migration: Migration, handler: FunctionNode): void {
  const loose = hasModifier(handler, ts.SyntaxKind.AsyncKeyword) ? 'Promise<any>' : 'any';
  if (handler.type) return migration.replace(handler.type, loose);
  const { text } = handler.getSourceFile();
  const { parameters } = handler;
  if (text[parameters.pos - 1] !== '(') return migration.draft.wrap(parameters[0]!, '(', `): ${loose}`);
  const close = text.indexOf(')', parameters.end) + 1;
  migration.draft.replaceRange(handler, close, close, `: ${loose}`);
}

function assertResult(migration: Migration, returned: ts.Expression, result: Result): void {
  const { flow } = migration;
  const inner = unwrap(returned);
  const tools = result.list === 'tools' && ts.isObjectLiteralExpression(inner) && propertyNamed(inner, 'tools');
  if (tools) {
    const list = valueOfProperty(tools);
    const route = areTools(flow, list) && !isReadonly(flow, list) ? '' : 'unknown as ';
    return migration.cast(list, `${route}${migration.name(list, 'Tool', { isType: true })}[]`);
  }
  const type = migration.name(returned, result.type, { isType: true });
  const route =
    result.list === 'tools' || isReadonly(flow, returned) || isForeign(flow, returned, result) ? 'unknown as ' : '';
  if (!ts.isCallExpression(inner)) return migration.cast(returned, route + type);
  const callees = flow.callees(inner);
  const isAsync = (fn: FunctionNode): boolean =>
    hasModifier(fn, ts.SyntaxKind.AsyncKeyword) || /^Promise\b/.test(fn.type?.getText() ?? '');
  const isPlain = (fn: FunctionNode): boolean =>
    !isAsync(fn) && flow.returned(fn).every((each) => ts.isObjectLiteralExpression(unwrap(each)));
  const all = (test: (fn: FunctionNode) => boolean): boolean => callees.length > 0 && callees.every(test);
  migration.cast(
    returned,
    route + (all(isAsync) ? `Promise<${type}>` : all(isPlain) ? type : `${type} | Promise<${type}>`),
  );
}

// TypeScript refuses an assertion between types that do not overlap. The three tests below find those cases.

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
