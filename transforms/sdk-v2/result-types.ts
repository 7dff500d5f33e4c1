// Whether what a handler returns has the type that SDK 2 asks for, as far as the text can tell.
import type { Flow } from '../../src/analysis/flow/flow.js';
import {
  type FunctionNode,
  calledName,
  findAll,
  isAwait,
  nameOf,
  propertyNamed,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import {
  declaredType,
  itemType,
  membersOfType,
  resolveType,
  sdkTypeName,
  typeDeclarationOf,
} from './declared-types.js';
import { isTypedTool } from './tool-literals.js';

export interface Result {
  type: string;
  /** The list that the result must have. */
  list: string;
  /** The SDK's types for that list's items. */
  item: RegExp;
}

export const RESULTS = new Map<string, Result>([
  ['tools/list', { type: 'ListToolsResult', list: 'tools', item: /^Tool$/ }],
  [
    'tools/call',
    { type: 'CallToolResult', list: 'content', item: /^(?:\w+Content|ContentBlock|EmbeddedResource|ResourceLink)$/ },
  ],
  ['prompts/list', { type: 'ListPromptsResult', list: 'prompts', item: /^Prompt$/ }],
  ['prompts/get', { type: 'GetPromptResult', list: 'messages', item: /^PromptMessage$/ }],
  ['resources/list', { type: 'ListResourcesResult', list: 'resources', item: /^Resource$/ }],
  ['resources/read', { type: 'ReadResourceResult', list: 'contents', item: /^\w+ResourceContents$/ }],
]);

export const KNOWN_TAG = /^(?:text|image|audio|resource|resource_link|user|assistant)$/;
const MAX_CALL_DEPTH = 5;

/** At depth 0 the expression is returned by the handler itself, where a literal keeps its literal types. */
export function fits(flow: Flow, node: ts.Node, result: Result, depth: number): boolean {
  if (ts.isParenthesizedExpression(node) || isAwait(node)) return fits(flow, node.expression!, result, depth);
  if (ts.isConditionalExpression(node))
    return [node.whenTrue, node.whenFalse].every((each) => fits(flow, each, result, depth));
  const type = declaredType(flow, node);
  if (type) return typeFits(flow, type, result);
  if (ts.isCallExpression(node)) {
    const callees = flow.callees(node);
    return (
      callees.length > 0 && depth < MAX_CALL_DEPTH && callees.every((fn) => returnsFit(flow, fn, result, depth + 1))
    );
  }
  const property = ts.isObjectLiteralExpression(node) && propertyNamed(node, result.list);
  const list = property && valueOfProperty(property);
  return list ? listFits(flow, list, result, depth) : false;
}

function listFits(flow: Flow, list: ts.Node, result: Result, depth: number): boolean {
  const type = declaredType(flow, list);
  if (type) return isItemType(flow, result, itemType(flow, type));
  if (depth > MAX_CALL_DEPTH) return false;
  if (ts.isArrayLiteralExpression(list)) return list.elements.every((item) => itemFits(flow, item, result, depth));
  if (ts.isConditionalExpression(list))
    return [list.whenTrue, list.whenFalse].every((each) => listFits(flow, each, result, depth));
  if (ts.isCallExpression(list)) {
    const [callback] = calledName(list) === 'map' ? list.arguments : [];
    const functions = callback ? flow.functions(callback) : [];
    return functions.length > 0 && functions.every((fn) => isItemType(flow, result, fn.type));
  }
  // An empty list takes its type from whatever is pushed later.
  const value = constantValue(flow, list);
  return value !== undefined && !/^\[\s*\]$/.test(value.getText()) && listFits(flow, value, result, depth + 1);
}

function constantValue(flow: Flow, name: ts.Node): ts.Expression | undefined {
  const declaration = typeDeclarationOf(flow, name);
  return declaration && ts.isVariableDeclaration(declaration) && !declaration.type
    ? declaration.initializer
    : undefined;
}

export function returnsFit(flow: Flow, fn: FunctionNode, result: Result, depth: number): boolean {
  return fn.type ? typeFits(flow, fn.type, result) : flow.returned(fn).every((each) => fits(flow, each, result, depth));
}

export function typeFits(flow: Flow, type: ts.TypeNode, result: Result): boolean {
  const written = resolveType(flow, type).getText();
  if (
    sdkTypeName(flow, type) === result.type ||
    /^(?:any|never)$/.test(written) ||
    written.includes(`${result.type}Schema`)
  )
    return true;
  const list = membersOfType(flow, type).find((each) => nameOf(each) === result.list);
  const item = list && itemType(flow, declaredType(flow, list));
  const tag = item && membersOfType(flow, item).find((each) => nameOf(each) === 'type');
  return (
    isItemType(flow, result, item) || KNOWN_TAG.test((tag && declaredType(flow, tag)?.getText().slice(1, -1)) ?? '')
  );
}

export function tagsIn(node: ts.Node): ts.Expression[] {
  return findAll(node, ts.isPropertyAssignment)
    .filter((each) => /^(?:type|role)$/.test(nameOf(each) ?? ''))
    .map(({ initializer }) => initializer);
}

function itemFits(flow: Flow, item: ts.Expression, result: Result, depth: number): boolean {
  if (ts.isSpreadElement(item)) return listFits(flow, item.expression, result, depth + 1);
  if (!ts.isObjectLiteralExpression(item)) return isItemType(flow, result, declaredType(flow, item));
  if (result.list === 'tools') return depth === 0 && isTypedTool(item);
  const values = item.properties.map(valueOfProperty);
  if (!/^(?:content|messages)$/.test(result.list)) return values.every((value) => isPlainData(flow, value));
  const tags = tagsIn(item);
  const isExact = (tag: ts.Expression): boolean =>
    ts.isAsExpression(tag) || (depth === 0 && ts.isStringLiteralLike(tag) && KNOWN_TAG.test(tag.text));
  return (
    tags.length > 0 &&
    tags.every(isExact) &&
    !embedsResource(item) &&
    !values.some((value) => mayBeMissing(flow, value))
  );
}

function isPlainData(flow: Flow, value: ts.Node): boolean {
  if (ts.isStringLiteralLike(value) || ts.isTemplateExpression(value) || ts.isArrayLiteralExpression(value))
    return true;
  if (ts.isCallExpression(value) && /^(?:stringify|join|toString|String)$/.test(calledName(value) ?? '')) return true;
  if (flow.strings(value).length > 0) return true;
  return /(?:^|\.)uri$/.test(value.getText()) || declaredType(flow, value)?.getText() === 'string';
}

function mayBeMissing(flow: Flow, value: ts.Node): boolean {
  if (ts.isOptionalChain(value) || /^[\w.]*\b(?:env|arguments|args)[!?]?\.\w+$/.test(value.getText())) return true;
  const type = declaredType(flow, value);
  return (
    type !== undefined &&
    (/\b(?:undefined|null|unknown)\b/.test(type.getText()) ||
      (type.parent as ts.PropertySignature).questionToken !== undefined)
  );
}

function isItemType(flow: Flow, { item }: Result, type: ts.TypeNode | undefined): boolean {
  return (
    type !== undefined && (item.test(sdkTypeName(flow, type) ?? '') || resolveType(flow, type).getText() === 'any')
  );
}

/** An embedded resource that is not written out may be of any of the SDK's resource types. */
export function embedsResource(node: ts.Node): boolean {
  const properties = findAll(node, ts.isObjectLiteralElementLike).filter((each) => nameOf(each) === 'resource');
  return properties.some((each) => !ts.isObjectLiteralExpression(valueOfProperty(each)));
}
