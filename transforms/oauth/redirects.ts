// Where an authorization server sends the user back to the client.
import { bindingOf, isUse } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  enclosingStatement,
  isAccess,
  nameOf,
  outermost,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { type PackageCode, wordsIn } from '../../src/model/package-code.js';

const REDIRECT_URI = /redirect_?[uU]ri/;

/** A statement that redirects to a `URL` which was made from the client's redirect URI. */
export interface Redirect {
  statement: ts.Statement;
  url: string;
  /** Whether the URL is given a code. */
  grants: boolean;
  hasIssuer: boolean;
}

export interface Redirects {
  traced: Redirect[];
  /** The uses of a redirect URI that may lead to another redirect. */
  lost: ts.Node[];
}

export function redirectsOf(code: PackageCode): Redirects {
  const found: Redirects = { traced: [], lost: [] };
  const seen = new Set<ts.Node>();
  const follow = (read: ts.Node): void => {
    const node = outermost(read);
    const { parent } = node;
    if (seen.has(node) || isOnlyChecked(node)) return;
    seen.add(node);
    if (ts.isVariableDeclaration(parent)) return (bindingOf(parent.name)?.references ?? []).forEach(follow);
    // Under its own name, it is found again wherever it is read.
    if ((ts.isPropertyAssignment(parent) || ts.isShorthandPropertyAssignment(parent)) && isRedirectUri(nameOf(parent)))
      return;
    if (ts.isCallExpression(parent) && calledName(parent) === 'String') return follow(parent);
    const redirects = ts.isNewExpression(parent) && calledName(parent) === 'URL' ? redirectsTo(parent) : undefined;
    if (redirects) found.traced.push(...redirects);
    else found.lost.push(node);
  };
  for (const word of wordsIn(code, REDIRECT_URI)) {
    const { parent } = word;
    if (ts.isBindingElement(parent)) bindingOf(parent.name)?.references.forEach(follow);
    else if (isAccess(parent) && parent.expression !== word) follow(parent);
    else if (isUse(word)) follow(word);
  }
  for (const call of code.model.callsNamed(/^(?:get|query)$/)) {
    const [key] = call.arguments ?? [];
    if (key && ts.isStringLiteralLike(key) && isRedirectUri(key.text)) follow(call);
  }
  return found;
}

function isRedirectUri(name: string | undefined): boolean {
  return new RegExp(`^${REDIRECT_URI.source}$`).test(name ?? '');
}

function isOnlyChecked(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isBinaryExpression(parent)) return /^[!=]==?$/.test(parent.operatorToken.getText());
  if (ts.isCallExpression(parent))
    return /^(?:includes|has|test)$/.test(calledName(parent) ?? '') || receiverOf(parent)?.getText() === 'console';
  if (isAccess(parent)) return /^(?:startsWith|endsWith|includes|length)$/.test(nameOf(parent) ?? '');
  return ts.isPrefixUnaryExpression(parent) || ts.isTypeOfExpression(parent) || ts.isIfStatement(parent);
}

/** Undefined unless the URL is only given parameters, inspected, and redirected to. */
function redirectsTo(made: ts.NewExpression): Redirect[] | undefined {
  const variable = ts.isVariableDeclaration(made.parent) ? bindingOf(made.parent.name) : undefined;
  if (!variable)
    return isAccess(made.parent) && /^(?:host|hostname|origin|protocol)$/.test(nameOf(made.parent) ?? '')
      ? []
      : undefined;
  const statements: ts.Statement[] = [];
  const building: string[] = [];
  for (const use of variable.references) {
    const member = isAccess(use.parent) ? nameOf(use.parent) : undefined;
    const value = member === 'toString' ? use.parent.parent : member === 'href' ? use.parent : use;
    if (/^(?:searchParams|search|host|hostname|origin|protocol|pathname)$/.test(member ?? ''))
      building.push(enclosingStatement(use).getText());
    else if (isRedirectTarget(value)) statements.push(enclosingStatement(use));
    else return undefined;
  }
  const sets = (name: string): boolean => new RegExp(`['"{,]\\s*${name}\\b`).test(building.join());
  // A parameter that is added above a statement must not be overwritten within it.
  if (statements.some((statement) => /\.search\s*=[^=]/.test(statement.getText()))) return undefined;
  return [...new Set(statements)].map((statement) => ({
    statement,
    url: variable.name,
    grants: sets('code'),
    hasIssuer: sets('iss'),
  }));
}

function isRedirectTarget({ parent }: ts.Node): boolean {
  if (ts.isPropertyAssignment(parent)) return /^location$/i.test(nameOf(parent) ?? '');
  if (!ts.isCallExpression(parent)) return false;
  return calledName(parent) === 'redirect' || /^['"]location['"]$/i.test(parent.arguments[0]?.getText() ?? '');
}
