// `Server`, `Client` and the context no longer take type arguments.
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { findAll, hasModifier, isTypeScript, walk } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';
import { SDK_1 } from './symbols.js';

type Generic = ts.TypeReferenceNode | ts.ExpressionWithTypeArguments | ts.NewExpression | ts.ImportTypeNode;

const NO_LONGER_GENERIC = /^(?:RequestHandlerExtra|Server|Client)$/;
/** What the parameters of `Server` and `Client` stood for when they were left out. */
const DEFAULTS = ['Request', 'Notification', 'Result'];

export function dropTypeArguments(migration: Migration, file: ts.SourceFile): void {
  if (!isTypeScript(file)) return;
  const found: Generic[] = [];
  walk(file, (node) => {
    if (migration.gone.has(node)) return false;
    if (!isGeneric(migration, node)) return true;
    found.push(node);
    node.typeArguments!.forEach((argument) => migration.forget(argument));
    return true;
  });
  const dropped = found.flatMap(({ typeArguments }) => [...typeArguments!]);
  removeOrphans(migration, dropped);
  for (const node of found.filter((each) => !migration.gone.has(each))) {
    const list = node.typeArguments!;
    migration.draft.replaceRange(node, list.pos - 1, file.text.indexOf('>', list.end) + 1, '');
    list.forEach((argument, index) => replaceInferred(migration, argument, DEFAULTS[index]!));
  }
}

function isGeneric({ flow }: Migration, node: ts.Node): node is Generic {
  if (!(node as Generic).typeArguments?.length) return false;
  // As the compiler writes an inferred type: `import('…').Server<A, B, C>`.
  if (ts.isImportTypeNode(node))
    return node.argument.getText().includes(SDK_1) && NO_LONGER_GENERIC.test(node.qualifier?.getText() ?? '');
  if (ts.isTypeReferenceNode(node)) return isSdk(flow, node.typeName, NO_LONGER_GENERIC);
  return (
    (ts.isExpressionWithTypeArguments(node) || ts.isNewExpression(node)) &&
    isSdk(flow, node.expression, NO_LONGER_GENERIC)
  );
}

/** `S extends Server<infer R> ? R : never` loses the place where `R` was declared. */
function replaceInferred(migration: Migration, argument: ts.TypeNode, fallback: string): void {
  const conditional = ts.findAncestor(argument, ts.isConditionalTypeNode);
  if (!conditional || !ts.isInferTypeNode(argument)) return;
  for (const use of findAll(conditional.trueType, ts.isTypeReferenceNode)) {
    if (use.getText() === argument.typeParameter.name.text && !migration.gone.has(use))
      migration.replace(use, migration.name(use, fallback, { isType: true }));
  }
}

/** An alias that only the dropped arguments used would fail `noUnusedLocals`. */
function removeOrphans(migration: Migration, dropped: ts.Node[]): void {
  const { gone } = migration;
  for (const name of dropped.flatMap((node) => findAll(node, ts.isIdentifier))) {
    const { declaration, references = [] } = bindingOf(name) ?? {};
    if (!declaration || gone.has(declaration) || !references.every((use) => gone.has(use))) continue;
    if (!ts.isTypeAliasDeclaration(declaration) || hasModifier(declaration, ts.SyntaxKind.ExportKeyword)) continue;
    migration.draft.remove(declaration);
    migration.forget(declaration);
    removeOrphans(migration, [declaration.type]);
  }
}
