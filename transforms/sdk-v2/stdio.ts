// The server's stdio transport comes from a support module, which answers the calls in flight when stdin ends.
import { isTestFile } from '../../src/analysis/sources.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { supportHome, supportSpecifier } from '../../src/edit/support-files.js';
import type { Migration } from './migration.js';
import { sdkModuleOf } from './symbols.js';

export const STDIO_TRANSPORT = 'StdioServerTransport';

/** A test and a type go on naming the SDK's own class. */
export function needsOwnTransport(specifier: ts.StringLiteralLike): boolean {
  const { parent } = specifier;
  const isType =
    ts.isLiteralTypeNode(parent) ||
    specifier.getSourceFile().isDeclarationFile ||
    (ts.isImportDeclaration(parent) && parent.importClause?.isTypeOnly);
  return sdkModuleOf(specifier.text) === 'server/stdio' && !isType && !isTestFile(pathOf(specifier));
}

/** The specifier of the support module. Asking for an import brings the module, and the import is dropped as unused. */
export function ownTransport({ model, draft }: Migration, specifier: ts.StringLiteralLike): string {
  const path = pathOf(specifier);
  const request = { path, name: STDIO_TRANSPORT, local: `mcp${STDIO_TRANSPORT}`, isType: false };
  draft.imports.push({ ...request, from: 'support:stdio-transport' });
  return supportSpecifier(supportHome(model, path), path, 'stdio-transport');
}
