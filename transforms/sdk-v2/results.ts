// SDK 1 let a low-level handler return any object. SDK 2 checks its type, which widened literals then fail.
import type { Flow } from '../../src/model/flow.js';
import {
  type FunctionNode,
  findAll,
  hasModifier,
  isAwait,
  isFunction,
  nameOf,
  propertyNamed,
  unwrap,
  valueOfProperty,
} from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { declaredType, itemType, membersOfType, resolveType, sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';

const RESULTS = new Map([
  ['tools/list', 'ListToolsResult'],
  ['tools/call', 'CallToolResult'],
  ['prompts/get', 'GetPromptResult'],
]);

/** Past this many assertions in one handler, a single annotation is the smaller change. */
const MAX_ASSERTIONS = 3;

export function fitResults(migration: Migration, method: string, callback: ts.Expression): void {
  const { flow, draft } = migration;
  const result = RESULTS.get(method);
  const handler = unwrap(callback);
  if (!result) return;
  if (!isFunction(handler)) {
    const functions = flow.functions(callback);
    if (functions.length === 0 || !functions.every((fn) => returnsFit(flow, fn, result, 0)))
      migration.cast(callback, 'never');
    return;
  }
  const loose = hasModifier(handler, ts.SyntaxKind.AsyncKeyword) ? 'Promise<any>' : 'any';
  if (handler.type) return typeFits(flow, handler.type, result) ? undefined : migration.replace(handler.type, loose);

  const misfits = flow.returned(handler).filter((each) => !fits(flow, each, result, true, 0));
  if (misfits.length <= MAX_ASSERTIONS) return misfits.forEach((each) => assertResult(migration, each, result));
  const [first] = handler.parameters;
  if (first && first.pos === handler.parameters.pos && !handler.getSourceFile().text.slice(0, first.pos).endsWith('('))
    draft.wrap(first, '(', `): ${loose}`);
  else {
    const close = handler.getSourceFile().text.indexOf(')', handler.parameters.end) + 1;
    draft.replaceRange(handler, close, close, `: ${loose}`);
  }
}

function assertResult(migration: Migration, returned: ts.Expression, result: string): void {
  const { flow } = migration;
  const inner = unwrap(returned);
  const tools = result === 'ListToolsResult' && ts.isObjectLiteralExpression(inner) && propertyNamed(inner, 'tools');
  const target = tools ? valueOfProperty(tools) : returned;
  const type = tools
    ? `${migration.name(target, 'Tool', { isType: true })}[]`
    : migration.name(target, result, { isType: true });
  const route = isReadonly(flow, target) ? 'unknown as ' : '';
  if (tools || !ts.isCallExpression(inner)) return migration.cast(target, route + type);
  const callees = flow.callees(inner);
  const promises = callees.filter(
    (fn) => hasModifier(fn, ts.SyntaxKind.AsyncKeyword) || fn.type?.getText().startsWith('Promise<'),
  );
  const isPromise = callees.length > 0 && promises.length === callees.length;
  const isPlain =
    callees.length > 0 &&
    promises.length === 0 &&
    callees.every((fn) => flow.returned(fn).every((each) => ts.isObjectLiteralExpression(unwrap(each))));
  migration.cast(target, route + (isPromise ? `Promise<${type}>` : isPlain ? type : `${type} | Promise<${type}>`));
}

/** Whether `as const` made a list in the value read-only, which no single assertion undoes. */
function isReadonly(flow: Flow, node: ts.Node): boolean {
  const isFrozen = (each: ts.Node): boolean =>
    ts.isAssertionExpression(each) && ts.isConstTypeReference(each.type) && !ts.isLiteralExpression(each.expression);
  const values = [...flow.values(node), ...flow.members(node, undefined)];
  return values.some(
    (value) =>
      'node' in value && (isFrozen(value.node.parent ?? value.node) || findAll(value.node, isFrozen).length > 0),
  );
}

/** Whether an expression surely has the result's type. Only a literal that is `direct`ly returned keeps its literal types. */
function fits(flow: Flow, node: ts.Node, result: string, direct: boolean, depth: number): boolean {
  if (ts.isParenthesizedExpression(node) || isAwait(node)) return fits(flow, node.expression!, result, direct, depth);
  if (ts.isConditionalExpression(node))
    return [node.whenTrue, node.whenFalse].every((each) => fits(flow, each, result, direct, depth));
  const type = declaredType(flow, node);
  if (type) return typeFits(flow, type, result);
  if (ts.isCallExpression(node)) {
    const callees = flow.callees(node);
    return callees.length > 0 && depth < 5 && callees.every((fn) => returnsFit(flow, fn, result, depth + 1));
  }
  if (!ts.isObjectLiteralExpression(node)) return false;
  const property = propertyNamed(node, { ListToolsResult: 'tools', GetPromptResult: 'messages' }[result] ?? 'content');
  const list = property && valueOfProperty(property);
  if (!list) return false;
  if (isSdkTyped(flow, itemType(flow, declaredType(flow, list)))) return true;
  return (
    ts.isArrayLiteralExpression(list) &&
    list.elements.every((item) => {
      if (ts.isSpreadElement(item)) return isSdkTyped(flow, itemType(flow, declaredType(flow, item.expression)));
      if (!ts.isObjectLiteralExpression(item)) return isSdkTyped(flow, declaredType(flow, item));
      const tags = findAll(item, ts.isPropertyAssignment).filter((each) => /^(?:type|role)$/.test(nameOf(each) ?? ''));
      return (
        result !== 'ListToolsResult' &&
        tags.length > 0 &&
        tags.every(
          ({ initializer }) => ts.isAsExpression(initializer) || (direct && ts.isStringLiteralLike(initializer)),
        )
      );
    })
  );
}

function returnsFit(flow: Flow, fn: FunctionNode, result: string, depth: number): boolean {
  return fn.type
    ? typeFits(flow, fn.type, result)
    : flow.returned(fn).every((each) => fits(flow, each, result, false, depth));
}

function isSdkTyped(flow: Flow, type: ts.TypeNode | undefined): boolean {
  return type !== undefined && (sdkTypeName(flow, type) !== undefined || resolveType(flow, type).getText() === 'any');
}

function typeFits(flow: Flow, type: ts.TypeNode, result: string): boolean {
  const written = resolveType(flow, type).getText();
  if (sdkTypeName(flow, type) === result || /^(?:any|never)$/.test(written) || written.includes(`${result}Schema`))
    return true;
  const content = membersOfType(flow, type).find((each) => nameOf(each) === 'content');
  const item = content && itemType(flow, declaredType(flow, content));
  if (result !== 'CallToolResult' || !item) return false;
  const tag = membersOfType(flow, item).find((each) => nameOf(each) === 'type');
  return isSdkTyped(flow, item) || /^['"]\w+['"]$/.test((tag && declaredType(flow, tag)?.getText()) ?? '');
}
