// A parameter or a part of a pattern cannot hold a cell. It is renamed, and a cell under its name starts from it.
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Place } from '../../src/analysis/effects/trace.js';
import { bindingOf, freeName } from '../../src/analysis/syntax/scope.js';
import { type FunctionNode, contains, enclosingStatement, isStatementList } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export type Copied = (ts.ParameterDeclaration | ts.BindingElement) & { name: ts.Identifier };

export function canCopy(place: Place): place is Copied {
  if (!(ts.isParameter(place) || ts.isBindingElement(place)) || !ts.isIdentifier(place.name)) return false;
  const binding = bindingOf(place.name)!;
  const root = rootOfPattern(place);
  const holder = ts.isParameter(root) ? (root.parent as FunctionNode).body : enclosingStatement(root);
  if (!holder || (ts.isParameter(root) && ts.isParameterPropertyDeclaration(root, root.parent))) return false;
  return ts.isParameter(root)
    ? ts.isBlock(holder) && binding.references.every((use) => contains(holder, use))
    : ts.isVariableStatement(holder) &&
        isStatementList(holder.parent) &&
        binding.references.every((use) => use.pos >= holder.end);
}

/** `head` is the call of `perClient` up to its last argument. */
export function copyIntoCell(draft: Draft, place: Copied, head: string): void {
  const { text } = place.name;
  const first = freeName(place.getSourceFile(), `initial${text[0]!.toUpperCase()}${text.slice(1)}`);
  const isShorthand = ts.isBindingElement(place) && ts.isObjectBindingPattern(place.parent) && !place.propertyName;
  draft.replace(place.name, isShorthand && !place.dotDotDotToken ? `${text}: ${first}` : first);
  const cell = code(place)`const ${text} = ${head}, () => ${first});`;
  const root = rootOfPattern(place);
  if (ts.isParameter(root)) draft.addBefore(((root.parent as FunctionNode).body as ts.Block).statements[0]!, cell);
  else draft.addAfter(enclosingStatement(root), cell);
}

function rootOfPattern(place: ts.ParameterDeclaration | ts.BindingElement): ts.Declaration {
  return ts.isBindingElement(place) ? ts.walkUpBindingElementsAndPatterns(place) : place;
}
