// Removes what depends on `initialize`: own handlers, hooks, and reads of what the client said in it.
import { Draft } from '../../src/edit/draft.js';
import { trackRequests } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { assignedHooks, notificationHooks } from '../../src/model/servers/hooks.js';
import type { Model } from '../../src/model/model.js';
import { LOW_LEVEL_SERVER, isSdk } from '../../src/model/sdk.js';
import { handlersOf, serversAt, serversOf } from '../../src/model/servers/servers.js';
import {
  calledName,
  contains,
  findAll,
  isAccess,
  nameOf,
  pathOf,
  receiverOf,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { NOTHING, type Outcome } from '../transform.js';
import { rewriteHandler } from './handler.js';
import { rewriteHook } from './hooks.js';
import { MENTIONS_HANDSHAKE, rawHandshakeReads, rewriteRawRead } from './raw-messages.js';
import { NEEDS_INITIALIZE, NOT_CONVERTED } from './rules.js';

const MENTIONS_INITIALIZE = /getClient(?:Version|Capabilities)|oninitialized|['"](?:notifications\/)?initialized?['"]/;
const READERS: Record<string, string> = { getClientVersion: 'clientInfo', getClientCapabilities: 'clientCapabilities' };

export function initialize(model: Model): Outcome {
  if (!model.mentions(MENTIONS_INITIALIZE) && !model.mentions(MENTIONS_HANDSHAKE)) return NOTHING;
  const drafts = new Map<string, Draft>();
  const reports: Report[] = [];
  const done = new Set<ts.Node>();
  const convert = (node: ts.Node, rewrite: (draft: Draft) => Report[]): void => {
    const id = `initialize:${pathOf(node)}`;
    done.add(node);
    // A trial run first, so that what cannot be converted is left whole.
    const found = rewrite(new Draft(id, ''));
    reports.push(...found);
    if (found.some(({ severity }) => severity === 'blocker')) return;
    const draft = getOrCreate(
      drafts,
      id,
      () => new Draft(id, `Stop depending on initialize in ${pathOf(node)}`, ['sdk-v2']),
    );
    rewrite(draft);
    draft.ifSkipped.push(NEEDS_INITIALIZE.at(node, 'skipped'));
  };

  const handlers = handlersOf(model).filter(({ method }) => method === 'initialize');
  for (const handler of handlers) convert(handler.registration, (draft) => rewriteHandler(model, draft, handler));
  for (const hook of [
    ...assignedHooks(model, 'oninitialized'),
    ...notificationHooks(model, 'notifications/initialized'),
  ]) {
    done.add(ts.isBinaryExpression(hook.node) ? hook.node.left : hook.node);
    convert(hook.node, (draft) => rewriteHook(model, draft, hook));
  }
  for (const call of clientReads(model)) {
    done.add(unwrap(call.expression));
    convert(call, (draft) => rewriteRead(model, draft, call));
  }
  for (const params of rawHandshakeReads(model)) convert(params, (draft) => rewriteRawRead(model, draft, params));
  const left = untraced(model).filter(
    (node) => !done.has(node) && !handlers.some(({ registration }) => contains(registration, node)),
  );
  return {
    drafts: [...drafts.values()],
    reports: [...reports, ...left.map((node) => NOT_CONVERTED.at(node, 'untracedUse'))],
  };
}

/** Nothing but the SDK has these methods, so one whose owner cannot be traced counts too. */
function clientReads(model: Model): ts.CallExpression[] {
  return model
    .callsNamed(/^getClient(?:Version|Capabilities)$/)
    .filter(ts.isCallExpression)
    .filter((call) => {
      const receiver = receiverOf(call);
      return (
        receiver &&
        (isSdk(model.flow, receiver, LOW_LEVEL_SERVER) ||
          (model.flow.values(receiver).length === 0 && serversOf(model).length > 0))
      );
    });
}

function rewriteRead(model: Model, draft: Draft, call: ts.CallExpression): Report[] {
  const receiver = receiverOf(call)!;
  const read = `${draft.support(call, 'client', READERS[calledName(call)!]!)}(${receiver.getText()})`;
  const isOptional = findAll(call.expression, (node) => node.kind === ts.SyntaxKind.QuestionDotToken).length > 0;
  draft.replace(call, isOptional ? `(${receiver.getText()} ? ${read} : undefined)` : read);
  const servers = serversAt(model, receiver);
  trackRequests(model, draft, servers.length > 0 ? servers : serversOf(model));
  return [];
}

function untraced(model: Model): ts.Node[] {
  const names = /^(?:getClient(?:Version|Capabilities)|oninitialized)$/;
  const files = [...model.flow.files].filter((file) =>
    /getClient(?:Version|Capabilities)|oninitialized/.test(file.text),
  );
  return files
    .flatMap((file) => findAll(file, isAccess))
    .filter((access) => {
      const isTest = ts.isTypeOfExpression(access.parent);
      return (
        names.test(nameOf(access) ?? '') &&
        !isTest &&
        (isSdk(model.flow, access.expression, LOW_LEVEL_SERVER) ||
          (model.flow.values(access.expression).length === 0 && serversOf(model).length > 0))
      );
    });
}
