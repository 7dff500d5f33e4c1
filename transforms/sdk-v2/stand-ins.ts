// Exports of SDK 1 that come from a support module, because their counterparts in SDK 2 behave differently.
import { isTestFile } from '../../src/analysis/sources.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { supportHome, supportSpecifier } from '../../src/edit/support-files.js';
import type { Migration } from './migration.js';

/** The support module that has a name. A test and a type go on naming the SDK's own. */
export function standInFor({ files }: Migration, specifier: ts.StringLiteralLike, name: string): string | undefined {
  const { parent } = specifier;
  const isType =
    ts.isLiteralTypeNode(parent) ||
    specifier.getSourceFile().isDeclarationFile ||
    (ts.isImportDeclaration(parent) && parent.importClause?.isTypeOnly);
  if (isType || isTestFile(pathOf(specifier))) return undefined;
  if (name === 'StdioServerTransport') return 'stdio-transport';
  // Without CORS, no page of another origin could call the server before either.
  const allowsOrigins = (): boolean => files.some(({ text }) => /\bcors\b|access-control-allow-origin/i.test(text));
  return name === 'createMcpExpressApp' && allowsOrigins() ? 'express-app' : undefined;
}

/** The specifier of a support module. Asking for an import brings the module, and the import is dropped as unused. */
export function specifierOfStandIn({ model, draft }: Migration, anchor: ts.Node, module: string, name: string): string {
  const path = pathOf(anchor);
  draft.imports.push({ path, name, local: `mcp${name}`, from: `support:${module}`, isType: false });
  return supportSpecifier(supportHome(model, path), path, module);
}
