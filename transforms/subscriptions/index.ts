// Lets 2026 clients hear of resource updates and list changes on their `subscriptions/listen` streams.
import { code, copyOf } from '../../src/edit/code.js';
import { Draft } from '../../src/edit/draft.js';
import { install } from '../../src/edit/install.js';
import { type Report, reportAt } from '../../src/edit/report.js';
import { styleOf } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { folderOf } from '../../src/model/packages.js';
import { type Change, MENTIONS_CHANGES, type Send, sendsOf } from '../../src/model/notifications/sends.js';
import { type Handler, handlersOf, serversOf } from '../../src/model/servers/servers.js';
import { isOpened, servingOf } from '../../src/model/servers/serving.js';
import { enclosingFunction, findOwn, isStatementList, pathOf, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isExternal } from '../../src/analysis/flow/values.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { oncePerPackage } from '../rules/once-per-package.js';
import { NOTHING, type Outcome } from '../transform.js';
import { type Announcement, announcementFor } from './announcement.js';
import { declare, missingCapabilities } from './capabilities.js';
import { type Missed, missedChains } from './missed.js';
import { NOT_DELIVERED, PER_PROCESS, UNDECLARED, UNHEARD, WIDER_AUDIENCE } from './reports.js';

/** Gives the draft for the file of a node that is about to change. */
type DraftAt = (node: ts.Node) => Draft;

export function subscriptions(model: Model): Outcome {
  if (!model.mentions(MENTIONS_CHANGES) && servingOf(model).withSessions.length === 0) return NOTHING;
  const drafts = new Map<string, Draft>();
  const draftAt: DraftAt = (node) =>
    getOrCreate(drafts, pathOf(node), () => {
      const draft = new Draft(`subscriptions:${pathOf(node)}`, 'Deliver changes to 2026 clients', ['sdk-v2']);
      draft.ifSkipped.push(reportAt(node, NOT_DELIVERED));
      return draft;
    });
  const sends = sendsOf(model).filter(({ call }) => !isOpened(model, call));
  const handlers = handlersOf(model).filter(
    ({ method, registration }) => /^resources\/(?:un)?subscribe$/.test(method) && !isOpened(model, registration),
  );
  const { onHttp } = servingOf(model);
  const httpSends = sends.filter(
    ({ servers }) => onHttp.length > 0 && (servers.length === 0 || servers.some((each) => onHttp.includes(each))),
  );

  if (model.mentions(/\bStdioServerTransport\b/)) handlers.forEach((handler) => runForStreams(handler, draftAt));
  const reports = [
    ...announce(model, missedChains(model, httpSends), draftAt),
    ...declareCapabilities(model, sends, handlers, draftAt),
    ...oncePerPackage(
      model,
      httpSends.map(({ call }) => call),
      PER_PROCESS,
    ),
  ];
  return { drafts: [...drafts.values()].filter(({ edits }) => edits.size > 0), reports };
}

/** On stdio the SDK routes the notifications, but never runs the handlers that decide which are sent. */
function runForStreams({ method, registration, callback }: Handler, draftAt: DraftAt): void {
  const draft = draftAt(registration);
  const name = method === 'resources/subscribe' ? 'onSubscribe' : 'onUnsubscribe';
  draft.replace(registration.expression, draft.support(registration, 'stdio-subscriptions', name));
  draft.replaceRange(
    registration,
    registration.arguments[0]!.getStart(),
    registration.arguments.at(-2)?.end ?? callback.pos,
    copyOf(receiverOf(registration)!),
  );
}

/** Over HTTP, tells `listeners` of each change that a stream's stand-in session would miss. */
function announce(model: Model, all: Missed[], draftAt: DraftAt): Report[] {
  const reports: Report[] = [];
  const lines = new Map<ts.Node, Set<string>>();
  for (const { send, missed, heard } of all) {
    for (const chain of missed.filter((each) => !each.steps.some((step) => isAnnounced(model, step, send.change)))) {
      const announcement = announcementFor(model, send, chain, heard);
      if (!announcement) reports.push(reportAt(send.call, UNHEARD));
      else getOrCreate(lines, announcement.host, () => new Set()).add(lineOf(announcement, draftAt));
      if (announcement?.dropped && send.change === 'resourceUpdated')
        reports.push(reportAt(announcement.dropped, WIDER_AUDIENCE));
    }
  }
  for (const [host, texts] of lines) addLines(draftAt(host), host, [...texts].join('\n'));
  return reports;
}

function lineOf({ host, text }: Announcement, draftAt: DraftAt): string {
  return code(host)`${text(draftAt(host).support(host, 'subscriptions', 'listeners'))};`;
}

function isAnnounced(model: Model, step: ts.Node, change: Change): boolean {
  const calls = findOwn(enclosingFunction(step) ?? step.getSourceFile(), ts.isCallExpression);
  return calls.some((call) =>
    model.flow
      .values(call.expression)
      .some((value) => isExternal(value, 'support', new RegExp(`^listeners\\.${change}$`))),
  );
}

function addLines(draft: Draft, host: ts.Node, lines: string): void {
  if (ts.isStatement(host) && isStatementList(host.parent)) return draft.addBefore(host, lines);
  const { indent, semicolons } = styleOf(host);
  const opening = `{\n${indent}${lines.replaceAll('\n', `\n${indent}`)}\n${indent}`;
  if (ts.isStatement(host)) draft.wrap(host, opening, '\n}');
  else draft.wrap(host, `${opening}return `, `${semicolons ? ';' : ''}\n}`);
}

function declareCapabilities(model: Model, sends: Send[], handlers: Handler[], draftAt: DraftAt): Report[] {
  return serversOf(model).flatMap((server) => {
    const own = sends.filter(({ call, servers }) =>
      servers.length > 0 ? servers.includes(server) : folderOf(model, call) === folderOf(model, server.site),
    );
    const changes = new Set(own.map(({ change }) => change));
    const hasHandler = handlers.some(({ servers }) => servers.includes(server));
    if (hasHandler) changes.add('resourceUpdated');
    const missing = missingCapabilities(model, server, changes);
    const at = server.construction ?? server.site;
    if (!hasHandler && missing.some(([, flag]) => flag === 'subscribe'))
      install(model, draftAt(at), server, { module: 'accept-subscriptions', name: 'acceptSubscriptions' });
    return missing.length === 0 || declare(model, draftAt(at), server, missing) ? [] : [reportAt(at, UNDECLARED)];
  });
}
