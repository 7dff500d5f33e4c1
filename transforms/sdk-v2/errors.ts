// SDK 2 tells errors of the protocol from its own, which have string codes, and from those of HTTP.
import { quoted } from '../../src/edit/style.js';
import { isSdk } from '../../src/model/sdk.js';
import {
  enclosingFunction,
  findAll,
  isAccess,
  nameOf,
  outermost,
  unwrap,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';
import { UNTRACED } from './rules.js';

/** The codes that left the protocol's enum, with the numbers that they had. */
const LOCAL_CODES = new Map([
  ['ConnectionClosed', -32000],
  ['RequestTimeout', -32001],
]);

export function moveErrors(migration: Migration, file: ts.SourceFile): void {
  if (!/ConnectionClosed|RequestTimeout|StreamableHTTPError|['"]McpError['"]|auth\/errors/.test(file.text)) return;
  const { flow } = migration;
  const guards = new Map<ts.BinaryExpression, boolean>();
  walk(file, (node) => {
    if (migration.gone.has(node)) return false;
    if (isAccess(node) && LOCAL_CODES.has(nameOf(node) ?? '') && isSdk(flow, node.expression, /^ErrorCode$/))
      moveLocalCode(migration, node, guards);
    if (ts.isStringLiteral(node) && node.text === 'McpError' && nameOf(comparedWith(node) ?? node) === 'name')
      migration.replace(node, quoted(node, 'ProtocolError'));
    if (ts.isNewExpression(node) && isSdk(flow, node.expression, /^StreamableHTTPError$/))
      moveHttpConstruction(migration, node);
    if (isInstanceOf(node) && isSdk(flow, node.right, /^StreamableHTTPError$/)) moveHttpStatus(migration, node);
    if (
      isInstanceOf(node) &&
      /sdk\/client\/auth/.test(file.text) &&
      isSdk(flow, node.right, /^(?:OAuth|Invalid\w+|AccessDenied|UnauthorizedClient|Server)Error$/)
    )
      migration.report(node, UNTRACED, 'oauthClass');
    return true;
  });
  for (const [guard, isOnlyLocal] of guards) {
    const sdkError = migration.name(guard, 'SdkError');
    const [open, close] = ts.isBinaryExpression(guard.parent) ? ['(', ')'] : ['', ''];
    if (isOnlyLocal) migration.replace(guard.right, sdkError);
    else migration.draft.wrap(guard, open, ` || ${guard.left.getText()} instanceof ${sdkError}${close}`);
  }
}

function isInstanceOf(node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.InstanceOfKeyword;
}

/** The other side of `===`, or the subject of the `switch` that a `case` belongs to. */
function comparedWith(node: ts.Node): ts.Node | undefined {
  const value = outermost(node);
  const { parent } = value;
  if (ts.isCaseClause(parent)) return unwrap(parent.parent.parent.expression);
  if (!ts.isBinaryExpression(parent) || !/^[!=]==?$/.test(parent.operatorToken.getText())) return undefined;
  return unwrap(parent.left === value ? parent.right : parent.left);
}

/** A code that is compared is one that the SDK threw. Any other goes on the wire, and keeps its number. */
function moveLocalCode(migration: Migration, code: ts.Node, guards: Map<ts.BinaryExpression, boolean>): void {
  const name = nameOf(code)!;
  const subject = comparedWith(code);
  if (!subject) return migration.replace(code, `${LOCAL_CODES.get(name)} /* ${name} */`);
  migration.replace(code, `${migration.name(code, 'SdkErrorCode')}.${name}`);
  const error = isAccess(subject) ? unwrap(subject.expression).getText() : undefined;
  const tests = findAll(enclosingFunction(code) ?? code.getSourceFile(), isInstanceOf);
  const guard = tests.findLast(
    (each) => each.pos < code.pos && each.left.getText() === error && isSdk(migration.flow, each.right, /^McpError$/),
  );
  if (!guard) return;
  const condition = guard.parent;
  const isPair =
    ts.isBinaryExpression(condition) &&
    condition.operatorToken.getText() === '&&' &&
    condition.right === outermost(code).parent;
  guards.set(guard, isPair && !guards.has(guard));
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
  for (const read of reads) {
    if (!isShared) migration.replace(read.name, 'status');
    else migration.report(read, UNTRACED, 'sharedStatus');
  }
}
