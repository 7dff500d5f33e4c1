// Reads of an error's `code`, `name` or `message` whose value would change. They go through `asSdk1Error`, which
// leaves any other value as it is. So to take a read for one of them wrongly costs a call, and no more.
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  enclosingFunction,
  findAll,
  isAccess,
  isAssignment,
  isFunction,
  isInvocation,
  isTypeScript,
  nameOf,
  outermost,
  receiverOf,
  unwrap,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code } from '../../src/edit/code.js';
import { isSdk } from '../../src/model/sdk.js';
import { isPresenceTest, narrowedType } from './narrowing.js';
import type { Migration } from './migration.js';

/** The codes that left the protocol's enum, with the numbers that they had. */
export const LOCAL_CODES = new Map([
  ['ConnectionClosed', -32000],
  ['RequestTimeout', -32001],
]);

export const NAMES_OLD_ERROR = /-3200[01]\b|\bMcpError\b|MCP error|Streamable HTTP error/;

/** What a package's code does, as far as its text shows. */
export interface ErrorFacts {
  /** Only a request that it sends can time out, or lose its connection. */
  sendsRequests: boolean;
  hasHttpClient: boolean;
  signsIn: boolean;
  servesOAuth: boolean;
  testsLocalCodes: boolean;
  testsNames: boolean;
}

const ERROR_NAME = /^(?:e|ex|exc|cause|reason|failure|thrown|caught)$|err(?:or)?$/i;
const OLD_WORDING = /MCP error|Streamable HTTP error|(?<![\d.])32[06]0\d/;
const SENDS = /^(?:Client\(\)\.\w+|.*\.(?:elicitInput|createMessage|listRoots|ping|request|sendRequest))$/;

export function keepErrorReads(migration: Migration, file: ts.SourceFile, facts: ErrorFacts): void {
  const testsWording =
    OLD_WORDING.test(file.text) &&
    findAll(
      file,
      (node) => ts.isStringLiteralLike(node) || ts.isRegularExpressionLiteral(node) || ts.isTemplateHead(node),
    ).some((node) => OLD_WORDING.test(node.getText()));
  if (!facts.sendsRequests && !facts.testsNames && !testsWording) return;
  const hasChanged = (read: ts.Node, member: string | undefined, error: ts.Node): boolean => {
    // In a test, `response.body.error` is JSON from the wire. What the SDK throws is caught under a name.
    if (isAccess(unwrap(error)) && migration.model.sources.isTest(file.fileName)) return false;
    if (member === 'code') return facts.sendsRequests && readsLocalCode(migration, read, error, facts);
    const testsFor = (pattern: RegExp): boolean =>
      testsOf(read).some((other) => pattern.test(other.getText()) || (isErrorLike(error) && !isLiteral(other)));
    if (member === 'name') return facts.testsNames && testsFor(/McpError|StreamableHTTPError/);
    if (member === 'toString' && facts.testsNames && testsFor(/McpError/)) return true;
    return (member === 'message' || member === 'toString') && testsWording && testsFor(OLD_WORDING);
  };
  const view = (error: ts.Node): void =>
    migration.draft.wrap(error, `${migration.draft.support(error, 'errors', 'asSdk1Error')}(`, ')');

  walk(file, (node) => {
    if (migration.gone.has(node)) return false;
    if (isAccess(node) && !isWritten(node) && nameOf(node) !== 'toString') {
      const owner = node.expression;
      const error = isAccess(owner) && nameOf(owner) === 'constructor' ? owner.expression : owner;
      // The call goes inside an assertion, and must not cut an optional chain in two.
      const cutsChain = ts.isOptionalChain(error) && !node.questionDotToken;
      if (cutsChain || !hasChanged(node, nameOf(node), error) || isPresenceTest(node)) return true;
      view(innermost(error));
      const type = isTypeScript(node) && narrowedType(node);
      if (type) migration.cast(node, type);
    } else if (ts.isCallExpression(node) || ts.isTemplateExpression(node)) {
      for (const error of stringified(node).filter(isErrorLike))
        if (hasChanged(node, 'toString', error)) view(innermost(error));
    } else if ((ts.isVariableDeclaration(node) || ts.isParameter(node)) && ts.isObjectBindingPattern(node.name)) {
      const { name, parent } = node;
      const initializer = ts.isParameter(node) ? undefined : node.initializer;
      const isNeeded = name.elements.some((each) =>
        bindingOf(each.name)?.references.some((use) => hasChanged(use, nameOf(each), initializer ?? node)),
      );
      if (isNeeded && initializer) view(innermost(initializer));
      else if (isNeeded && ts.isCatchClause(parent)) nameCaught(migration, parent.block, name);
      else if (isNeeded && isFunction(parent) && parent.body) nameCaught(migration, parent.body, name);
    }
    return true;
  });
}

/** What `String(error)`, `error.toString()` or a template turns into text. */
function stringified(node: ts.CallExpression | ts.TemplateExpression): ts.Node[] {
  if (ts.isTemplateExpression(node)) return node.templateSpans.map(({ expression }) => expression);
  if (node.expression.getText() === 'String') return node.arguments.slice(0, 1);
  const receiver = calledName(node) === 'toString' ? receiverOf(node) : undefined;
  return receiver && !ts.isOptionalChain(receiver) ? [receiver] : [];
}

/** `catch ({ code })` and `({ code }) => …` gain a name for the error. */
function nameCaught({ draft }: Migration, body: ts.ConciseBody, pattern: ts.ObjectBindingPattern): void {
  draft.replace(pattern, 'thrown');
  const declaration = `const ${pattern.getText()} = ${draft.support(body, 'errors', 'asSdk1Error')}(thrown)`;
  if (ts.isBlock(body)) draft.addBefore(body.statements[0]!, code(body)`${declaration};`);
  else draft.wrap(body, `{ ${declaration}; return `, '; }');
}

function readsLocalCode(migration: Migration, read: ts.Node, error: ts.Node, facts: ErrorFacts): boolean {
  const { flow } = migration;
  const tests = testsOf(read);
  const isLocal = (other: ts.Node): boolean =>
    /-3200[01]\b/.test((bindingOf(other)?.declaration ?? other).getText()) ||
    isSdk(flow, other, /^ErrorCode\.(?:ConnectionClosed|RequestTimeout)$/) ||
    (facts.hasHttpClient && isErrorLike(error) && /^\[?[45]\d\d\b/.test(other.getText()));
  if (tests.some(isLocal)) return true;
  const isOther = (other: ts.Node): boolean => isLiteral(other) || isSdk(flow, other, /^ErrorCode\.\w+$/);
  const asksType = ts.isTypeOfExpression(outermost(read).parent);
  if (!asksType && tests.length > 0 && tests.every(isOther) && usesOf(read).every((use) => testsOf(use).length > 0))
    return false;
  const isGuarded = findAll(enclosingFunction(read) ?? read.getSourceFile(), isInstanceOf).some(
    ({ left, right }) => left.getText() === unwrap(error).getText() && isSdk(flow, right, /^McpError$/),
  );
  if (isGuarded || (facts.testsLocalCodes && isErrorLike(error))) return true;
  const clause = bindingOf(unwrap(error))?.declaration.parent;
  const tried = clause && ts.isCatchClause(clause) ? findAll(clause.parent.tryBlock, isInvocation) : [];
  return tried.some(({ expression }) => isSdk(flow, expression, SENDS));
}

/** The places where a value is used, through conditionals, defaults and local constants. */
function usesOf(read: ts.Node): ts.Node[] {
  const value = outermost(read);
  const { parent } = value;
  const isPassedOn =
    (ts.isConditionalExpression(parent) && parent.condition !== value) ||
    (ts.isBinaryExpression(parent) && /^(?:\?\?|\|\|)$/.test(parent.operatorToken.getText())) ||
    (ts.isCallExpression(parent) && /^(?:String|Number)$/.test(parent.expression.getText()));
  if (isPassedOn) return usesOf(parent);
  if (isAccess(parent) && /^(?:toLowerCase|toString|trim)$/.test(nameOf(parent) ?? '')) return usesOf(parent.parent);
  const references = ts.isVariableDeclaration(parent) ? bindingOf(parent.name)?.references : undefined;
  return references?.filter((each) => each.pos > parent.end).flatMap(usesOf) ?? [value];
}

/** What a value is compared with, looked up in, or searched for. */
function testsOf(read: ts.Node): ts.Node[] {
  return usesOf(read).flatMap((value): ts.Node[] => {
    const { parent } = value;
    if (ts.isSwitchStatement(parent))
      return parent.caseBlock.clauses.filter(ts.isCaseClause).map((each) => each.expression);
    if (ts.isBinaryExpression(parent) && /^(?:[!=]==?|[<>]=?|in)$/.test(parent.operatorToken.getText()))
      return [unwrap(parent.left === value ? parent.right : parent.left)];
    if (ts.isElementAccessExpression(parent) && parent.argumentExpression === value) return [parent.expression];
    const LOOKS_UP = /^(?:includes|has|get|indexOf|test|exec|match|startsWith|search)$/;
    if (ts.isCallExpression(parent) && LOOKS_UP.test(calledName(parent) ?? '')) return [parent.expression];
    const isSearched = isAccess(parent) && LOOKS_UP.test(nameOf(parent) ?? '') && ts.isCallExpression(parent.parent);
    return isSearched ? (parent.parent as ts.CallExpression).arguments.slice(0, 1) : [];
  });
}

function isLiteral(node: ts.Node): boolean {
  return ts.isLiteralExpression(node) || /^(?:-\d+|undefined|null|\/.*\/\w*\.\w+)$/.test(node.getText());
}

function isErrorLike(expression: ts.Node): boolean {
  const node = unwrap(expression);
  const declaration = ts.isIdentifier(node) ? bindingOf(node)?.declaration : node;
  if (declaration && ts.isCatchClause(declaration.parent)) return true;
  const callback = declaration && ts.isParameter(declaration) ? declaration.parent.parent : undefined;
  if (callback && isAssignment(callback) && nameOf(callback.left) === 'onerror') return true;
  if (callback && ts.isCallExpression(callback)) {
    const name = calledName(callback);
    if (name === 'catch' || (name === 'then' && callback.arguments[1] === declaration!.parent)) return true;
  }
  return ERROR_NAME.test(ts.isIdentifier(node) ? node.text : isAccess(node) ? (nameOf(node) ?? '') : '');
}

function innermost(node: ts.Node): ts.Node {
  return ts.isNonNullExpression(node) ? node : unwrap(node);
}

function isWritten(access: ts.Node): boolean {
  const { parent } = outermost(access);
  return (isAssignment(parent) && parent.left === outermost(access)) || ts.isDeleteExpression(parent);
}

export function isInstanceOf(node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.InstanceOfKeyword;
}
