// Which requests a path or a test of the HTTP method lets through.
import { nameOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';

/** Stands for any path, and for the rest of one from where it cannot be told. */
export const ANY_PATH = '*';

export function pathsOf(model: Model, path: ts.Node | undefined): string[] {
  const node = path && unwrap(path);
  if (!node) return [''];
  if (ts.isArrayLiteralExpression(node)) return node.elements.flatMap((item) => pathsOf(model, item));
  if (ts.isTemplateExpression(node)) return [node.head.text + ANY_PATH];
  const { values, unknowns } = model.flow.traceStrings(node);
  return unknowns.length > 0 || values.length === 0 ? [ANY_PATH] : [...values];
}

/** A part of a path that only some clients can give: a parameter, or what may be a key. */
export const PRIVATE_SEGMENT = /\/?[{]?\/(?:[:*][^/]*|(?=[^/]*\d)[^/]{8,}|[^/]{20,})/;

export function joinPaths(prefixes: string[], paths: string[]): string[] {
  return prefixes.flatMap((prefix) => paths.map((path) => prefix.replace(/\/$/, '') + path));
}

/** Whether some request can fit both. Each is compared up to its first parameter or wildcard. */
export function mayOverlap(pattern: string, isPrefix: boolean, path: string): boolean {
  const [[own, isOpen], [other, isOtherOpen]] = [fixedPart(pattern), fixedPart(path)];
  if ((isOpen && other.startsWith(own)) || (isOtherOpen && own.startsWith(other))) return true;
  const [a, b] = [own, other].map((each) => each.replace(/\/?$/, '/')) as [string, string];
  return isPrefix || isOpen ? b.startsWith(a) : a === b;
}

function fixedPart(path: string): [text: string, isOpen: boolean] {
  const [text] = path.toLowerCase().split(/.\?|[:*({[+]/) as [string];
  return [text, text.length < path.length];
}

/** What a test of the HTTP method comes to for a POST. Undefined if it depends on anything else. */
export function truthForPost(test: ts.Node): boolean | undefined {
  const node = unwrap(test);
  if (!ts.isBinaryExpression(node)) return undefined;
  const { left, right } = node;
  const operator = node.operatorToken.getText();
  if (operator === '&&' || operator === '||') {
    const [parts, decisive] = [[truthForPost(left), truthForPost(right)], operator === '||'];
    return parts.includes(decisive) ? decisive : parts.includes(undefined) ? undefined : !decisive;
  }
  const isMethod =
    (nameOf(left) ?? left.getText()) === 'method' &&
    ts.isStringLiteralLike(right) &&
    /^(?:GET|POST|DELETE|OPTIONS|HEAD|PUT)$/.test(right.text);
  return isMethod && /^[!=]==?$/.test(operator) ? (right.text === 'POST') === operator.startsWith('=') : undefined;
}
