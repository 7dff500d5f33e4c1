// Sends log messages and progress on the request that caused them, and keeps pings away from 2026 clients.
import { calledName, pathOf, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { copyOf } from '../../src/edit/code.js';
import { Draft } from '../../src/edit/draft.js';
import { install, setHandlerThrough } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { folderOf } from '../../src/model/packages.js';
import { serversOf } from '../../src/model/servers/servers.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { NOTHING, type Outcome } from '../transform.js';
import { levelSettersOf, messageSignsOf, pingsOf } from './messages.js';
import { messageOffRequest, serverPing } from './rules.js';

const LOG_NOTE =
  'A 2026 client gets a log message only during its own request, and only if that request names a log level.';
const PING_NOTE = 'A ping to a 2026 client succeeds at once, for as long as its connection is open.';

export function logging(model: Model): Outcome {
  const [signs, pings, setters] = [messageSignsOf(model), pingsOf(model), levelSettersOf(model)];
  if (signs.length + pings.length + setters.length === 0) return NOTHING;
  const drafts = new Map<string, Draft>();
  const draftAt = (node: ts.Node, note: string, ifSkipped: Report): Draft => {
    const id = `logging:${pathOf(node)}`;
    const draft = getOrCreate(
      drafts,
      id,
      () => new Draft(id, 'Send logs and progress on their own request', ['sdk-v2']),
    );
    if (!draft.notes.includes(note)) draft.notes.push(note);
    draft.ifSkipped.push(ifSkipped);
    return draft;
  };

  const servers = serversOf(model);
  const hasServer = (node: ts.Node): boolean =>
    servers.some(({ site }) => folderOf(model, site) === folderOf(model, node));
  for (const server of servers) {
    // A package without a server of its own is a library of the others.
    const own = signs.filter((each) => folderOf(model, each) === folderOf(model, server.site) || !hasServer(each));
    const sign = own.find((each) => !ts.isPropertyAssignment(each)) ?? own[0];
    if (!sign) continue;
    const draft = draftAt(server.site, LOG_NOTE, messageOffRequest.at(sign, 'skipped'));
    install(model, draft, server, { module: 'logging', name: 'routeMessages' });
  }

  for (const handler of setters) {
    const draft = draftAt(handler.registration, LOG_NOTE, messageOffRequest.at(handler.registration, 'ownLevel'));
    setHandlerThrough(draft, handler, 'logging', 'onSetLevel');
  }

  const reports: Report[] = [];
  for (const call of pings) {
    if (calledName(call) === 'ping' && receiverOf(call)!.kind !== ts.SyntaxKind.SuperKeyword) {
      const draft = draftAt(call, PING_NOTE, serverPing.at(call, 'skipped'));
      draft.replace(call, `${draft.support(call, 'logging', 'ping')}(${copyOf(receiverOf(call)!)})`);
    } else reports.push(serverPing.at(call, 'otherForm'));
  }
  return { drafts: [...drafts.values()].filter(({ edits }) => edits.size > 0), reports };
}
