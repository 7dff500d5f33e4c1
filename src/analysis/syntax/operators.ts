// Which operands an operator or a pattern hands on.
import { nameOf } from './syntax.js';
import { ts } from './typescript.js';

const Kind = ts.SyntaxKind;

/** The operators that give one of their operands. `a && b` gives `a` only when that is as good as nothing. */
export const GIVES_EITHER = new Set([
  Kind.QuestionQuestionToken,
  Kind.BarBarToken,
  Kind.QuestionQuestionEqualsToken,
  Kind.BarBarEqualsToken,
]);
export const GIVES_RIGHT = new Set([
  Kind.EqualsToken,
  Kind.CommaToken,
  Kind.AmpersandAmpersandToken,
  Kind.AmpersandAmpersandEqualsToken,
]);

export function keyOfElement(element: ts.BindingElement): string | undefined {
  const pattern = element.parent;
  return ts.isArrayBindingPattern(pattern) ? String(pattern.elements.indexOf(element)) : nameOf(element);
}
