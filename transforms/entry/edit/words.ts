// The text of an expression at the place of the 2026 branch.
import { posix } from 'node:path';
import { supportModuleOf } from '../../../src/analysis/sources.js';
import type { Binding } from '../../../src/analysis/syntax/scope.js';
import { findAll, hasModifier, isAccess, pathOf } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { copyOf } from '../../../src/edit/code.js';
import type { Draft } from '../../../src/edit/draft.js';
import { importsOf } from '../../../src/edit/imports.js';
import type { Relocated } from '../../../src/model/entries/relocation.js';
import type { Model } from '../../../src/model/model.js';

export interface Place {
  model: Model;
  draft: Draft;
  at: ts.Node;
}

export function wordsFor(place: Place, relocated: Relocated, root = relocated.node): string {
  const swaps = new Map<ts.Node, string>();
  for (const name of findAll(root, (node) => relocated.swaps.has(node))) {
    const value = relocated.swaps.get(name)!;
    const text = wordsFor(place, relocated, value);
    const standsAlone =
      name === root || ts.isCallOrNewExpression(name.parent) || ts.isObjectLiteralElement(name.parent);
    const isTight = ts.isLeftHandSideExpression(value) && !(isAccess(name.parent) && text.startsWith('await '));
    swaps.set(name, standsAlone || isTight ? text : `(${text})`);
  }
  for (const name of relocated.blanks) swaps.set(name, 'undefined');
  for (const [name, binding] of relocated.imports) swaps.set(name, imported(place, binding));
  return copyOf(root, swaps);
}

/** A helper's file may import a name or declare it. The route's file can then import it too. */
function imported({ model, draft, at }: Place, { declaration, name }: Binding): string {
  const [here, there] = [pathOf(at), pathOf(declaration)];
  const relative = (path: string): string => posix.relative(posix.dirname(here), path).replace(/^(?!\.\.)/, './');
  if (ts.isImportSpecifier(declaration)) {
    const { text } = declaration.parent.parent.parent.moduleSpecifier as ts.StringLiteral;
    const module = supportModuleOf(text);
    const from = module
      ? `support:${module}`
      : text.startsWith('.')
        ? relative(posix.join(posix.dirname(there), text))
        : text;
    return draft.import(at, (declaration.propertyName ?? declaration.name).text, from);
  }
  const statement = ts.findAncestor(declaration, ts.isStatement)!;
  const start = statement.getStart();
  const isExported =
    hasModifier(statement, ts.SyntaxKind.ExportKeyword) || draft.edits.get(there)?.some((edit) => edit.start === start);
  if (!isExported) draft.replaceRange(statement, start, start, 'export ');
  const existing = importsOf(at.getSourceFile()).find(({ from }) => model.sources.resolve(here, from) === there);
  return draft.import(at, name, existing?.from ?? relative(there).replace(/\.([cm]?)tsx?$/, '.$1js'));
}
