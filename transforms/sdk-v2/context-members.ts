// Where each member of SDK 1's `extra` is in the context of SDK 2.
import { quoted } from '../../src/edit/style.js';
import { type Access, isAccess, isAssignment, nameOf, outermost } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';
import { UNTRACED } from './rules.js';

/** The support module `tasks` puts those of a task where they were. */
export const MEMBERS = new Map(
  Object.entries({
    sessionId: 'sessionId',
    signal: 'mcpReq.signal',
    requestId: 'mcpReq.id',
    _meta: 'mcpReq._meta',
    sendRequest: 'mcpReq.send',
    sendNotification: 'mcpReq.notify',
    authInfo: 'http?.authInfo',
    requestInfo: 'http?.req',
    closeSSEStream: 'http?.closeSSE',
    closeStandaloneSSEStream: 'http?.closeStandaloneSSE',
    taskId: 'taskId',
    taskStore: 'taskStore',
    taskRequestedTtl: 'taskRequestedTtl',
  }),
);

/** Whether a name is one of the members that are no longer where they were. */
export function hasMoved(member: string | undefined): boolean {
  return MEMBERS.has(member ?? '') && MEMBERS.get(member!) !== member;
}

/** A member of the context called `owner`, with the value that it had in SDK 1. */
export function memberText(migration: Migration, at: ts.Node, owner: string, member: string): string {
  if (member === 'requestInfo') return `${migration.draft.support(at, 'extra', 'requestInfoOf')}(${owner})`;
  return `${owner}.${MEMBERS.get(member) ?? member}`;
}

/** Rewrites `extra.member`. */
export function moveAccess(migration: Migration, access: Access): void {
  const { draft } = migration;
  const member = nameOf(access)!;
  const { parent } = outermost(access);
  if (isAssignment(parent) && parent.left === outermost(access))
    return migration.report(access, UNTRACED, 'contextWrite', member);
  if (member === 'requestInfo' && !moveHeaderRead(migration, access)) {
    draft.wrap(access.expression, `${draft.support(access, 'extra', 'requestInfoOf')}(`, ')');
    return draft.replaceRange(access, access.expression.end, access.end, '');
  }
  const path = pathAt(access, member);
  if (ts.isPropertyAccessExpression(access)) migration.replace(access.name, path);
  else draft.replaceRange(access, access.expression.end, access.end, `${access.questionDotToken ? '?.' : '.'}${path}`);
}

/** Rewrites the use of a variable that was taken from the context which is now called `owner`. */
export function moveVariable(migration: Migration, use: ts.Identifier, owner: string, member: string): void {
  const isInPlace = MEMBERS.get(member) && (member !== 'requestInfo' || moveHeaderRead(migration, use));
  migration.replace(use, isInPlace ? `${owner}.${pathAt(use, member)}` : memberText(migration, use, owner, member));
}

/** An assertion that a member is there must cover the group that now holds it. */
function pathAt(read: ts.Node, member: string): string {
  const path = MEMBERS.get(member)!;
  return ts.isNonNullExpression(read.parent) ? path.replace('?', '!') : path;
}

/** `requestInfo.headers['x']` becomes a call on a `Headers`. False when the code wants more than one header. */
function moveHeaderRead({ draft }: Migration, info: ts.Node): boolean {
  const headers = outermost(info).parent;
  if (!isAccess(headers) || nameOf(headers) !== 'headers') return false;
  const header = headers.parent;
  if (
    !isAccess(header) ||
    header.expression !== headers ||
    (ts.isCallExpression(header.parent) && header.parent.expression === header)
  )
    return false;
  // A later step of the same optional chain would lose its guard inside parentheses.
  if (isAccess(header.parent) && header.parent.expression === header && !header.parent.questionDotToken) return false;
  const call = `${header.questionDotToken ? '?.' : '.'}get(`;
  if (ts.isPropertyAccessExpression(header))
    draft.replaceRange(header, headers.end, header.end, `${call}${quoted(header, header.name.text)})`);
  else {
    draft.replaceRange(header, headers.end, header.argumentExpression.getStart(), call);
    draft.replaceRange(header, header.argumentExpression.end, header.end, ')');
  }
  if (takesNullAsMissing(header)) return true;
  const standsAlone = !ts.isExpression(header.parent) || ts.isCallExpression(header.parent);
  draft.wrap(header, standsAlone ? '' : '(', standsAlone ? ' ?? undefined' : ' ?? undefined)');
  return true;
}

/** A missing header was `undefined` and is now `null`. */
function takesNullAsMissing(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isBinaryExpression(parent)) {
    const operator = parent.operatorToken.getText();
    return /^(?:\?\?|\|\|)$/.test(operator)
      ? parent.left === node
      : /^[!=]==$/.test(operator) && ts.isStringLiteral(parent.right);
  }
  return (
    ts.isIfStatement(parent) || ts.isPrefixUnaryExpression(parent) || (isAccess(parent) && parent.expression === node)
  );
}
