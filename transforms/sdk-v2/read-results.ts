// Results that code reads, whose types are stricter in SDK 2.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { type Access, enclosingFunction, isAccess, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { declaredType, resolveType, sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';
import { earlierReads, isPresenceTest } from './narrowing.js';
import { hasSdkBefore } from './versions.js';

/** Before this version, the SDK's types let any property be read from any kind of content. */
const FIRST_STRICT = '1.23.0';
const RESOURCE_CONTENTS = /\.readResource\(\)\.contents$/;

export function fitRead(migration: Migration, access: Access): void {
  const owner = access.expression;
  if (nameOf(access) === 'structuredContent' && isToolResult(migration.flow, owner)) fitStructured(migration, access);
  const type = nameOf(access) === 'text' && !ts.isOptionalChain(access) && textTypeOf(migration.flow, owner);
  if (type && !isTested(owner) && hasSdkBefore(migration.model, migration.home, FIRST_STRICT))
    migration.cast(owner, migration.name(owner, type, { isType: true }));
}

/** `const { structuredContent } = result` */
export function fitPattern(migration: Migration, element: ts.BindingElement): void {
  const holder = element.parent.parent;
  const source = ts.isVariableDeclaration(holder) && !holder.type ? holder.initializer : holder;
  if (nameOf(element) !== 'structuredContent' || !source || !isToolResult(migration.flow, source)) return;
  for (const use of bindingOf(element.name)?.references ?? []) fitStructured(migration, use);
}

function isToolResult(flow: Flow, node: ts.Node): boolean {
  const type = declaredType(flow, node);
  if (type)
    return (
      /^(?:CallToolResult|ToolResultContent)$/.test(sdkTypeName(flow, type) ?? '') ||
      /\['callTool'\]|CallToolResultSchema/.test(resolveType(flow, type).getText())
    );
  return isSdk(flow, node, /^(?:Client\(\)\.\w+|CallToolResultSchema\.parse)\(\)$/);
}

/** Structured content was an object, and may now be any JSON. A use that takes anything needs no assertion. */
function fitStructured(migration: Migration, read: ts.Node): void {
  const isSure = ts.isNonNullExpression(read.parent);
  const value = isSure ? read.parent : read;
  const { parent } = value;
  const takesAnything =
    ts.isAssertionExpression(parent) ||
    ts.isIfStatement(parent) ||
    ts.isPrefixUnaryExpression(parent) ||
    ts.isTypeOfExpression(parent) ||
    ts.isDeleteExpression(parent) ||
    ts.isTemplateSpan(parent) ||
    (ts.isConditionalExpression(parent) && parent.condition === value) ||
    (ts.isBinaryExpression(parent) &&
      parent.left === value &&
      !/^(?:\?\?|\|\|)$/.test(parent.operatorToken.getText())) ||
    (ts.isCallExpression(parent) &&
      /^(?:expect|assert\b.*|console\.\w+|JSON\.stringify|.*\.(?:safeP|p)arse)$/.test(parent.expression.getText()));
  if (takesAnything) return;
  // A use that did not guard against `undefined` had been narrowed, which an assertion would undo.
  const mayBeMissing =
    !isSure &&
    (isAccess(parent)
      ? parent.questionDotToken !== undefined
      : !(earlierReads(read).some(isPresenceTest) || ts.isSpreadAssignment(parent)) || ts.isBinaryExpression(parent));
  migration.cast(value, `Record<string, unknown>${mayBeMissing ? ' | undefined' : ''}`);
}

/** The kind with a `text`, of sampled content, a prompt's message or a resource's contents. */
function textTypeOf(flow: Flow, node: ts.Expression): string | undefined {
  const isItemOf = (item: ts.Node, list: RegExp): boolean =>
    ts.isElementAccessExpression(item) && isSdk(flow, item.expression, list);
  if (isItemOf(node, RESOURCE_CONTENTS)) return 'TextResourceContents';
  const variable = ts.isIdentifier(node) ? bindingOf(node)?.declaration : undefined;
  if (variable && ts.isVariableDeclaration(variable) && !variable.type) {
    const loop = variable.parent.parent;
    if (ts.isForOfStatement(loop) && isSdk(flow, loop.expression, RESOURCE_CONTENTS)) return 'TextResourceContents';
    if (variable.initializer && isAccess(variable.initializer)) return textTypeOf(flow, variable.initializer);
  }
  if (!isAccess(node) || nameOf(node) !== 'content') return undefined;
  const isContent =
    isSdk(flow, node, /\.(?:createMessage|request|sendRequest)\(\)\.content$/) ||
    isItemOf(node.expression, /\.getPrompt\(\)\.messages$/);
  return isContent ? 'TextContent' : undefined;
}

function isTested(content: ts.Node): boolean {
  const code = (enclosingFunction(content) ?? content.getSourceFile()).getText();
  const name = content.getText();
  return [`${name}.type ===`, `${name}.type !==`, ` in ${name}`].some((test) => code.includes(test));
}
