// Lets 2026 clients hear of resource updates and list changes on their `subscriptions/listen` streams.
import { code } from '../../src/edit/code.js';
import { Draft } from '../../src/edit/draft.js';
import { install, setHandlerThrough } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { quoted, styleOf } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { firstInEachPackage, folderOf } from '../../src/model/packages.js';
import { MENTIONS_CHANGES, type Send, sendsOf } from '../../src/model/notifications/sends.js';
import { type Handler, handlersOf, serversOf } from '../../src/model/servers/servers.js';
import { isOpened, servingOf } from '../../src/model/servers/serving.js';
import { isStatementList, pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome } from '../transform.js';
import { announcementFor } from './announcement.js';
import { announcersBeside, tooWideAnnouncers } from './announcers.js';
import { declare, missingCapabilities } from './capabilities.js';
import { type Delivery, deliveriesOf } from './deliveries.js';
import { listenersPerProcess, subscriptionsSkipped, undeclaredChange, unheardChange } from './rules.js';

/** Gives the draft for the file of a node that is about to change. */
type DraftAt = (node: ts.Node) => Draft;

export function subscriptions(model: Model, { store }: Settings): Outcome {
  if (!model.mentions(MENTIONS_CHANGES) && servingOf(model).withSessions.length === 0) return NOTHING;
  const drafts = new Map<string, Draft>();
  const draftAt: DraftAt = (node) =>
    getOrCreate(drafts, pathOf(node), () => {
      const draft = new Draft(`subscriptions:${pathOf(node)}`, 'Deliver changes to 2026 clients', ['sdk-v2']);
      draft.ifSkipped.push(subscriptionsSkipped.at(node, 'skipped'));
      return draft;
    });
  const sends = sendsOf(model).filter(({ call }) => !isOpened(model, call));
  const handlers = handlersOf(model).filter(
    ({ method, registration }) => /^resources\/(?:un)?subscribe$/.test(method) && !isOpened(model, registration),
  );
  const { onHttp } = servingOf(model);
  const httpSends = sendsOf(model).filter(
    ({ servers }) => onHttp.length > 0 && (servers.length === 0 || servers.some((each) => onHttp.includes(each))),
  );

  if (model.mentions(/\bStdioServerTransport\b/)) handlers.forEach((handler) => runForStreams(handler, draftAt));
  const { deliveries, reports } = deliveriesOf(model, httpSends, store === 'redis');
  reports.push(
    ...announce(model, deliveries, store === 'redis', draftAt),
    ...declareCapabilities(model, sends, handlers, draftAt),
  );
  const opened = httpSends.filter(({ call }) => isOpened(model, call));
  for (const name of tooWideAnnouncers(model, opened))
    draftAt(name).replace(name, draftAt(name).support(name, 'subscriptions', 'ownListeners'));

  const rest = (anchor: ts.Node): string => channelOf(model, anchor);
  for (const call of firstInEachPackage(
    model,
    httpSends.map((send) => send.call),
  )) {
    if (store === 'redis')
      for (const server of onHttp.filter(({ site }) => folderOf(model, site) === folderOf(model, call)))
        install(model, draftAt(server.site), server, { module: 'redis-changes', name: 'shareChanges', rest });
    else if (!isOpened(model, call)) reports.push(listenersPerProcess.at(call, 'memory'));
  }
  return { drafts: [...drafts.values()].filter(({ edits }) => edits.size > 0), reports };
}

/** On stdio the SDK routes the notifications, but never runs the handlers that decide which are sent. */
function runForStreams(handler: Handler, draftAt: DraftAt): void {
  const name = handler.method === 'resources/subscribe' ? 'onSubscribe' : 'onUnsubscribe';
  setHandlerThrough(draftAt(handler.registration), handler, 'stdio-subscriptions', name);
}

/** Over HTTP, adds a line for the streams that a send would miss. */
function announce(model: Model, deliveries: Delivery[], isShared: boolean, draftAt: DraftAt): Report[] {
  const reports: Report[] = [];
  const lines = new Map<ts.Node, Set<string>>();
  for (const { send, chain, audience, heard } of deliveries) {
    if (chain.steps.some((step) => announcersBeside(step, send.change, audience).length > 0)) continue;
    const announcement = announcementFor(model, send, chain, heard);
    if (!announcement || (announcement.listsUris && isShared && audience !== 'listeners')) {
      reports.push(unheardChange.at(send.call, 'noPlace'));
      continue;
    }
    const { host, text } = announcement;
    const subject =
      audience === 'otherReplicas'
        ? `${draftAt(host).support(host, 'redis-changes', audience)}(${channelOf(model, host)})`
        : draftAt(host).support(host, 'subscriptions', audience);
    getOrCreate(lines, host, () => new Set()).add(code(host)`${text(subject)};`);
  }
  for (const [host, texts] of lines) addLines(draftAt(host), host, [...texts].join('\n'));
  return reports;
}

function channelOf(model: Model, anchor: ts.Node): string {
  return quoted(anchor, model.tree.packageOf(pathOf(anchor)).manifest.name ?? 'server');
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
    return missing.length === 0 || declare(model, draftAt(at), server, missing)
      ? []
      : [undeclaredChange.at(at, 'notLiteral')];
  });
}
