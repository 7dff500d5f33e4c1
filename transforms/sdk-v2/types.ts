// Types of SDK 1 whose arguments or members changed.
import { quoted } from '../../src/edit/style.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk, sdkValues } from '../../src/model/sdk.js';
import { findAll, hasModifier, isAccess, isTypeScript, walk } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { MEMBERS } from './context-members.js';
import { resolveType, sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';
import { formOf } from './raw-shapes.js';
import { fitPattern, fitRead } from './read-results.js';
import { REGISTER_NAMES } from './registrations.js';
import { zodNamespace } from './schemas.js';

export function moveTypes(migration: Migration, file: ts.SourceFile): void {
  if (!isTypeScript(file)) return;
  const { flow } = migration;
  walk(file, (node) => {
    if (migration.gone.has(node)) return false;
    if (ts.isIndexedAccessTypeNode(node)) moveKeys(migration, node.objectType, node.indexType);
    if (isAccess(node)) fitRead(migration, node);
    if (ts.isBindingElement(node)) fitPattern(migration, node);
    const name = ts.isTypeReferenceNode(node)
      ? node.typeName
      : ts.isExpressionWithTypeArguments(node)
        ? node.expression
        : undefined;
    const [first, second] = (name && (node as ts.TypeReferenceNode).typeArguments) ?? [];
    if (!name || !first || migration.gone.has(first)) return true;
    if (isSdk(flow, name, /^(?:ToolCallback|PromptCallback|AnyToolHandler)$/)) asSchemaType(migration, first);
    else if (second && name.getText() === 'Pick') moveKeys(migration, first, second, true);
    else if (/(?:^|\.)(?:infer|output|TypeOf)$/.test(name.getText()) && migration.zod.major === 3)
      inferredFromSdk(migration, node, first);
    return true;
  });
}

/** The callback types now take a schema where they took a shape. */
function asSchemaType(migration: Migration, type: ts.TypeNode): void {
  const { flow, draft, zod } = migration;
  if (/^(?:any|undefined|FromZod3<.*|FromShape<.*)$/s.test(type.getText())) return;
  if (zod.needsAdapter) return draft.wrap(type, `${draft.support(type, 'zod3', 'FromZod3', { isType: true })}<`, '>');
  const resolved = resolveType(flow, type);
  const kind = ts.isTypeQueryNode(resolved)
    ? formOf(flow, resolved.exprName)
    : ts.isTypeLiteralNode(resolved) && 'shape';
  const z = kind === 'shape' && zodNamespace(type, false);
  if (kind !== 'schema')
    draft.wrap(type, `${z ? `${z}.ZodObject` : draft.support(type, 'zod4', 'FromShape', { isType: true })}<`, '>');
}

/** `Extra['signal']`, `Pick<Extra, 'signal'>` and `McpServer['tool']`. */
function moveKeys(migration: Migration, owner: ts.TypeNode, keys: ts.TypeNode, isPick = false): void {
  const name = sdkTypeName(migration.flow, owner);
  const literals = findAll(keys, ts.isStringLiteral);
  if (name === 'McpServer' && isPick)
    for (const key of literals.filter(({ text }) => REGISTER_NAMES.has(text)))
      migration.replace(key, quoted(key, REGISTER_NAMES.get(key.text)!));
  if (name === 'CallToolResult' && !isPick && /^.structuredContent.$/.test(keys.getText()))
    migration.replace(
      keys.parent,
      ts.isTypeReferenceNode(keys.parent.parent) || !ts.isTypeNode(keys.parent.parent)
        ? 'Record<string, unknown> | undefined'
        : '(Record<string, unknown> | undefined)',
    );
  if (name !== 'RequestHandlerExtra') return;
  const paths = literals.map(({ text }) => (MEMBERS.get(text) || text).split(/\??\./));
  if (isPick) return migration.replace(keys, [...new Set(paths.map(([group]) => quoted(keys, group!)))].join(' | '));
  const [group, member] = paths[0] ?? [];
  if (!member) return;
  if (group === 'http') {
    migration.draft.wrap(owner, 'NonNullable<', `[${quoted(keys, group)}]>`);
    migration.replace(keys, quoted(keys, member));
  } else migration.replace(keys, `${quoted(keys, group!)}][${quoted(keys, member)}`);
}

/** zod 3 cannot infer from the SDK's schemas, but each has a type of its own: `Tool['inputSchema']`. */
function inferredFromSdk(migration: Migration, inference: ts.Node, query: ts.TypeNode): void {
  const [schema] = ts.isTypeQueryNode(query)
    ? sdkValues(migration.flow, query.exprName, /^\w+Schema(?:\.shape\.\w+)*$/)
    : [];
  if (!schema) return;
  const [name, ...keys] = schema.path.split('.shape.');
  const type = migration.name(inference, name!.replace(/Schema$/, ''), { isType: true });
  migration.replace(inference, type + keys.map((key) => `[${quoted(query, key)}]`).join(''));

  const alias = bindingOf((query as ts.TypeQueryNode).exprName);
  const list = alias?.declaration.parent;
  if (
    !list ||
    !ts.isVariableDeclarationList(list) ||
    list.declarations.length > 1 ||
    !isAccess(list.declarations[0]!.initializer!)
  )
    return;
  if (
    hasModifier(list.parent, ts.SyntaxKind.ExportKeyword) ||
    !alias.references.every((each) => migration.gone.has(each))
  )
    return;
  migration.draft.remove(list.parent);
  migration.forget(list.parent);
}
