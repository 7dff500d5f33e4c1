// SDK 2 tells errors of the protocol from its own, which have string codes, and from those of HTTP.
import { supportModuleOf } from '../../src/analysis/sources.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  findAll,
  isAccess,
  isInvocation,
  nameOf,
  outermost,
  pathOf,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { install } from '../../src/edit/install.js';
import { isSdk } from '../../src/model/sdk.js';
import { serversOf } from '../../src/model/servers/servers.js';
import { importersOf } from './boundaries.js';
import { type ErrorFacts, LOCAL_CODES, NAMES_OLD_ERROR, isInstanceOf, keepErrorReads } from './error-reads.js';
import type { Migration } from './migration.js';
import { UNTRACED } from './rules.js';
import { SDK_1 } from './symbols.js';

const SENDS_REQUEST =
  /\.(?:elicitInput|createMessage|listRoots|ping|request)\s*[(<]|\bsendRequest\b|modelcontextprotocol\/sdk\/(?:dist\/\w+\/)?client/;

const TESTS_STATUS = /\.code\s*===?\s*40[134]\b|\b40[134]\b[\d, ]*]\.includes\([\w?.]+\.code\)/;
const SIGNS_IN = /sdk\/client\/auth|\.finishAuth\(/;
const SERVES_OAUTH = /sdk\/server\/auth\/(?:router|provider|middleware|handlers)/;
const OAUTH_ERROR =
  /^(?:(?:Custom)?OAuth|Invalid\w+|Unsupported\w+Type|AccessDenied|UnauthorizedClient|Server|TemporarilyUnavailable|TooManyRequests|InsufficientScope)Error$/;

export function moveErrors(migration: Migration): void {
  const { model, home } = migration;
  const { tree, sources } = model;
  // A helper that sorts errors by number or by name need not import the SDK.
  const helpers = tree.workspace.sources
    .filter((path) => !supportModuleOf(path) && tree.packageOf(path).folder === home.folder)
    .filter((path) => NAMES_OLD_ERROR.test(tree.text(path) ?? '') || TESTS_STATUS.test(tree.text(path) ?? ''))
    .flatMap((path) => sources.file(tree, path) ?? []);
  const usesSdk = migration.hasServer || migration.hasClient;
  const files = [...new Set([...migration.files, ...(usesSdk ? helpers : [])])];
  const own = files.filter(({ fileName }) => !model.sources.isTest(fileName));
  const factsOf = (texts: ts.SourceFile[]): ErrorFacts => ({
    sendsRequests: usesSdk && texts.some(({ text }) => SENDS_REQUEST.test(text)),
    hasHttpClient: texts.some(({ text }) => text.includes('StreamableHTTPClientTransport')),
    signsIn: texts.some(({ text }) => SIGNS_IN.test(text)),
    servesOAuth: texts.some(({ text }) => SERVES_OAUTH.test(text)),
    testsLocalCodes: texts.some(({ text }) =>
      /\b(?:ConnectionClosed|RequestTimeout)\b|ErrorCode\[(?!])|in ErrorCode\b|(?<!code['"]?: )-3200[01]\b/.test(text),
    ),
    testsNames: usesSdk && texts.some(({ text }) => /['"`/|(](?:McpError|StreamableHTTPError)['"`/|)$]/.test(text)),
  });
  const [facts, withTests] = [factsOf(own), factsOf(files)];
  for (const file of files) {
    const known = own.includes(file) ? facts : withTests;
    moveErrorClasses(migration, file, known);
    keepErrorReads(migration, file, known);
  }
  if (migration.hasClient)
    keepCodesOnTheWire(
      migration,
      own.filter(({ text }) => /\b(?:new|extends) [\w.]*Client\b/.test(text) && text.includes(SDK_1)),
    );
}

function moveErrorClasses(migration: Migration, file: ts.SourceFile, facts: ErrorFacts): void {
  if (!/ErrorCode|ConnectionClosed|RequestTimeout|StreamableHTTPError|McpError|auth\/errors/.test(file.text)) return;
  const { flow, draft } = migration;
  const { sendsRequests } = facts;
  walk(file, (node) => {
    if (migration.gone.has(node)) return false;
    if (LOCAL_CODES.has(nameOf(node) ?? '')) moveLocalCode(migration, node);
    if (sendsRequests && isWholeEnum(node) && isSdk(flow, node, /^ErrorCode$/))
      migration.replace(node, draft.support(node, 'errors', 'Sdk1ErrorCode'));
    if (ts.isQualifiedName(node) && LOCAL_CODES.has(node.right.text) && isSdk(flow, node.left, /^ErrorCode$/))
      migration.replace(ts.isTypeQueryNode(node.parent) ? node.parent : node, 'number');
    if (ts.isNewExpression(node) && isSdk(flow, node.expression, /^StreamableHTTPError$/))
      moveHttpConstruction(migration, node);
    if (!isInstanceOf(node)) return true;
    if (isSdk(flow, node.right, /^StreamableHTTPError$/)) moveHttpStatus(migration, node);
    else if (
      sendsRequests &&
      flow.values(node.right).every(({ kind }) => kind === 'external') &&
      isSdk(flow, node.right, /^McpError$/)
    ) {
      const guard = draft.support(node, 'errors', 'isProtocolError');
      // `!(a instanceof B)` has its parentheses already.
      const [open, close] = ts.isParenthesizedExpression(node.parent)
        ? [node.parent.getStart(), node.parent.end]
        : [node.getStart(), node.end];
      draft.replaceRange(node, open, node.left.getStart(), `${guard}(`);
      draft.replaceRange(node, node.left.end, close, ')');
      migration.forget(node.right);
    } else if (mayCatchSignIn(file, facts) && isSdk(flow, node.right, OAUTH_ERROR))
      migration.report(node, UNTRACED, 'oauthClass');
    return true;
  });
}

/** In a package that is an authorization server too, the same classes are thrown by its own code. */
function mayCatchSignIn({ fileName, text }: ts.SourceFile, { signsIn, servesOAuth }: ErrorFacts): boolean {
  if (SIGNS_IN.test(text)) return true;
  const isClients = /(?:^|\/)client/i.test(fileName) || text.includes('sdk/client');
  return signsIn && (!servesOAuth || (isClients && !SERVES_OAUTH.test(text)));
}

/** `ErrorCode[code]`, `code in ErrorCode` and `Object.values(ErrorCode)` may reach any of its members. */
function isWholeEnum(node: ts.Node): boolean {
  const named = ts.isIdentifier(node) ? bindingOf(node)?.declaration : isAccess(node) && node;
  const name = named && (ts.isImportSpecifier(named) ? (named.propertyName ?? named.name).text : nameOf(named));
  if (name !== 'ErrorCode') return false;
  const { parent } = outermost(node);
  if (isAccess(parent)) return ts.isElementAccessExpression(parent) && nameOf(parent) === undefined;
  return isInvocation(parent) || ts.isSpreadAssignment(parent) || ts.isForInStatement(parent) || isIn(parent);
}

function isIn(node: ts.Node): boolean {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.InKeyword;
}

/** The code keeps its number everywhere, whoever throws it. Errors of the SDK are read in the old way to match. */
function moveLocalCode(migration: Migration, code: ts.Node): void {
  const { flow, draft } = migration;
  const name = nameOf(code)!;
  if (ts.isBindingElement(code) && isSdk(flow, code, /^ErrorCode\.\w+$/))
    migration.report(code, UNTRACED, 'codePattern', name);
  if (!isAccess(code) || !isSdk(flow, code.expression, /^ErrorCode$/)) return;
  const { parent } = outermost(code);
  const isThrown = ts.isNewExpression(parent) && calledName(parent) === 'McpError';
  migration.replace(
    code,
    isThrown ? `${LOCAL_CODES.get(name)} /* ${name} */` : `${draft.support(code, 'errors', 'LocalErrorCode')}.${name}`,
  );
}

function moveHttpConstruction(migration: Migration, construction: ts.NewExpression): void {
  const [status, message] = construction.arguments ?? [];
  if (!status || !message) return;
  migration.replace(status, `${migration.name(status, 'SdkErrorCode')}.ClientHttpNotImplemented`);
  migration.draft.wrap(message, '', `, { status: ${status.getText()} }`);
}

/** The HTTP status moved from `code` to `status`, in the code that the test guards. */
function moveHttpStatus(migration: Migration, guard: ts.BinaryExpression): void {
  const error = guard.left.getText();
  const statement = ts.findAncestor(guard, ts.isStatement)!;
  const isNegated = ts.isPrefixUnaryExpression(outermost(guard).parent);
  const scope = isNegated
    ? [statement.parent]
    : ts.isIfStatement(statement)
      ? [statement.expression, statement.thenStatement]
      : [statement];
  const reads = scope
    .flatMap((part) => findAll(part, ts.isPropertyAccessExpression))
    .filter((each) => each.pos >= guard.end && each.name.text === 'code' && each.expression.getText() === error);
  const isShared = scope
    .flatMap((part) => findAll(part, isInstanceOf))
    .some((each) => each !== guard && each.left.getText() === error);
  const { draft } = migration;
  for (const read of reads.filter((each) => !migration.gone.has(each))) {
    if (!isShared) migration.replace(read.name, 'status');
    else draft.wrap(read.expression, `Number(${draft.support(read, 'errors', 'asSdk1Error')}(`, ')');
    if (isShared) draft.wrap(read, '', ')');
    migration.forget(read);
  }
}

/** A gateway's handler mostly lets the failure of its upstream call through. */
function keepCodesOnTheWire({ model, draft, home }: Migration, clients: ts.SourceFile[]): void {
  const programs = new Set(clients.flatMap(({ fileName }) => [...importersOf(model, fileName)]));
  const meetsClient = (path: string): boolean =>
    [...importersOf(model, path)].some((each) => programs.has(each) && !model.sources.isTest(each));
  const servers = serversOf(model).filter(
    ({ site, isLowLevel }) =>
      isLowLevel && model.tree.packageOf(pathOf(site)).folder === home.folder && meetsClient(pathOf(site)),
  );
  for (const server of servers) install(model, draft, server, { module: 'errors', name: 'keepErrorCodes' });
}
