// Sends log messages and progress on the request that caused them, and keeps pings away from 2026 clients.
import { copyOf } from '../../src/edit/code.js';
import { Draft } from '../../src/edit/draft.js';
import { trackRequests } from '../../src/edit/install.js';
import { type Report, type Rule, reportAt } from '../../src/edit/report.js';
import { startsLine } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { folderOf } from '../../src/model/packages.js';
import { serversAt, serversOf } from '../../src/model/servers/servers.js';
import { pathOf, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import type { Outcome } from '../transform.js';
import { type Message, messagesOf } from './messages.js';

const OFF_REQUEST: Rule = {
  rule: 'message-off-request',
  severity: 'blocker',
  message: 'A 2026 client would miss this message over HTTP, or get a log message that it did not ask for.',
  fix: 'Apply the logging transform, or send it with ctx.mcpReq.log or ctx.mcpReq.notify.',
  page: 'server/utilities/logging',
};

const PING: Rule = {
  rule: 'server-ping',
  severity: 'blocker',
  message: 'A server cannot ping a 2026 client. The request fails, and the client would be taken for gone.',
  fix: 'Remove it, or write it as server.ping() and apply the logging transform.',
  page: 'changelog',
};

const NOTES: Partial<Record<Message['helper'], string>> = {
  sendLog: 'A 2026 client gets a log message only during its own request, and only if that request names a log level.',
  ping: 'A ping to a 2026 client succeeds at once, for as long as its connection is open.',
};

export function logging(model: Model): Outcome {
  const drafts = new Map<string, Draft>();
  const reports: Report[] = [];
  for (const message of messagesOf(model)) {
    const { call, helper, isRewritable } = message;
    const report = reportAt(call, helper === 'ping' ? PING : OFF_REQUEST);
    if (!isRewritable) {
      reports.push(report);
      continue;
    }
    const id = `logging:${pathOf(call)}`;
    const draft = getOrCreate(
      drafts,
      id,
      () => new Draft(id, 'Send logs and progress on their own request', ['sdk-v2']),
    );
    rewrite(model, draft, message);
    draft.ifSkipped.push(report);
    const note = NOTES[helper];
    if (note && !draft.notes.includes(note)) draft.notes.push(note);
  }
  return { drafts: [...drafts.values()], reports };
}

/** `server.method(…)` becomes `helper(server, …)`. */
function rewrite(model: Model, draft: Draft, { call, helper }: Message): void {
  const subject = helper === 'sendAtLevel' ? call.expression : receiverOf(call)!;
  const [first] = call.arguments;
  draft.replace(call.expression, draft.support(call, 'logging', helper));
  const separator = !first ? '' : startsLine(first) ? ',\n' : ', ';
  const at = first?.getStart() ?? call.end - 1;
  draft.replaceRange(first ?? call, at, at, copyOf(subject) + separator);
  if (helper === 'ping') return;
  const traced = serversAt(model, subject);
  const inPackage = serversOf(model).filter(({ site }) => folderOf(model, site) === folderOf(model, call));
  trackRequests(model, draft, traced.length > 0 ? traced : inPackage);
}
