// Results that code reads, whose types are stricter in SDK 2.
import { isSdk } from '../../src/model/sdk.js';
import { type Access, enclosingFunction, isAccess, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';
import { hasSdkBefore } from './versions.js';

/** Before this version, the SDK's types let any property be read from any kind of content. */
const FIRST_STRICT = '1.23.0';

export function fitRead(migration: Migration, access: Access): void {
  const owner = access.expression;
  if (nameOf(owner) === 'structuredContent' && isSdk(migration.flow, owner, /^Client\(\)\.\w+\(\)\.structuredContent$/))
    return migration.cast(owner, 'Record<string, unknown>');
  const type = nameOf(access) === 'text' && !ts.isOptionalChain(access) && textTypeOf(migration, owner);
  if (type && !isTested(owner) && hasSdkBefore(migration.model, migration.home, FIRST_STRICT))
    migration.cast(owner, migration.name(owner, type, { isType: true }));
}

/** The kind with a `text`, of sampled content, a prompt's message or a resource's contents. */
function textTypeOf({ flow }: Migration, node: ts.Expression): string | undefined {
  const isItemOf = (item: ts.Node, list: RegExp): boolean =>
    ts.isElementAccessExpression(item) && isSdk(flow, item.expression, list);
  if (isItemOf(node, /\.readResource\(\)\.contents$/)) return 'TextResourceContents';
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
