// Where each member of SDK 1's `extra` is in the context of SDK 2.
import { quoted } from '../../src/edit/style.js';
import { isAccess, nameOf, outermost } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import type { Migration } from './migration.js';
import { tasks, untraced } from './rules.js';

/** Members that only tasks had map to nothing. */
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
    taskId: '',
    taskStore: '',
    taskRequestedTtl: '',
  }),
);

/** Rewrites `extra.member`, or a variable that was taken from the context which is now called `owner`. */
export function readMember(
  migration: Migration,
  read: ts.PropertyAccessExpression | ts.Identifier,
  member: string,
  owner: string | undefined,
): void {
  let path = MEMBERS.get(member) ?? member;
  if (!path) return migration.report(read, tasks(member));
  if (ts.isNonNullExpression(read.parent)) path = path.replace('?', '!');
  if (member === 'requestInfo') readHeader(migration, read);
  if (ts.isIdentifier(read)) migration.replace(read, `${owner}.${path}`);
  else if (path !== member) migration.replace(read.name, path);
}

function readHeader(migration: Migration, info: ts.Node): void {
  const headers = outermost(info).parent;
  const header = outermost(headers).parent;
  if (!isAccess(headers) || nameOf(headers) !== 'headers' || !isAccess(header))
    return migration.report(info, untraced('The request is passed on.', 'Read each header.'));
  const { draft } = migration;
  const [start, dot] = [header.expression.end, header.questionDotToken ? '?.' : '.'];
  if (ts.isPropertyAccessExpression(header))
    draft.replaceRange(header, start, header.end, `${dot}get(${quoted(header, header.name.text)})`);
  else {
    draft.replaceRange(header, start, header.argumentExpression.getStart(), `${dot}get(`);
    draft.replaceRange(header, header.argumentExpression.end, header.end, ')');
  }
  draft.wrap(header, '(', ' ?? undefined)');
}
