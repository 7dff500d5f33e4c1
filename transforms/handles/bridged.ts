// Which tools of a bridged server take a handle. Their code stays as it is: a handle stands for one real session.
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { asMethodCall } from '../../src/model/sdk.js';
import { type Handler, type ServerSite, serversOf } from '../../src/model/servers/servers.js';
import { joinTools, toolsReaching } from '../../src/model/servers/tool-names.js';
import { unseenHandlersOf } from '../../src/model/servers/unseen.js';
import { keepsSessions, sessionCodeOf } from '../../src/model/state/session-code.js';
import { needsHandle, touchesOf } from '../../src/model/state/touches.js';
import { isTool, outsideTools, readersIn, sharedWithTools } from './outside-tools.js';
import { SHARED_WITH_TOOLS } from './rules.js';

export interface SessionUse {
  /** None if no handle is needed. */
  tools: string[] | 'all';
  /** The reads whose answer may depend on those tools, as the bridge's option of that name takes them. */
  compare: string[] | 'all';
  /** Blockers and warnings. */
  reports: Report[];
}

/** For handlers that were not found. */
export const UNKNOWN_USE: SessionUse = { tools: 'all', compare: 'all', reports: [] };

/** For SDK 1 or SDK 2 code. By default, for all the servers of the project. */
export function sessionUseOf(model: Model, servers: ServerSite[] = serversOf(model)): SessionUse {
  const uses = servers
    .filter((server) => keepsSessions(model, server))
    .map((server): SessionUse => {
      const handlers = sessionCodeOf(model).handlers.filter((handler) => handler.servers.includes(server));
      const tools = handlers.filter(isTool).map((handler) => {
        const nodes = touchesOf(model, handler)
          .filter(needsHandle)
          .map(({ node }) => node);
        return toolsReaching(model, handler, nodes);
      });
      const blockers = outsideTools(model, handlers);
      const isSeen = unseenHandlersOf(model, server).length === 0;
      const names = isSeen ? joinTools(tools) : 'all';
      const readers = blockers.length > 0 || names.length === 0 ? [] : readersIn(model, handlers);
      const shared = readers.flatMap((handler) => {
        const touch = sharedWithTools(model, handler, handlers);
        return touch ? [{ handler, report: SHARED_WITH_TOOLS.at(touch.node, 'service', handler.method) }] : [];
      });
      return {
        tools: names,
        compare: isSeen ? shared.map(({ handler }) => requestsOf(model, handler)) : 'all',
        reports: [...blockers, ...shared.map(({ report }) => report)],
      };
    });
  if (servers.length === 0) return UNKNOWN_USE;
  return {
    tools: joinTools(uses.map(({ tools }) => tools)),
    compare: joinTools(uses.map(({ compare }) => compare)),
    reports: uses.flatMap(({ reports }) => reports),
  };
}

/** Its method, with the name of its prompt or the scheme of its URI if that is written there. */
function requestsOf({ flow }: Model, { method, isDispatcher, registration }: Handler): string {
  const { name, args } = asMethodCall(registration);
  const given = isDispatcher || name.includes('App') ? undefined : args[method === 'prompts/get' ? 0 : 1];
  const text = given && ts.isNewExpression(given) ? given.arguments?.[0] : given;
  const { values = [], unknowns = [] } = text ? flow.traceStrings(text) : {};
  // The SDK matches a URI in its normal form, which a client need not send.
  const start = method === 'prompts/get' ? values[0] : /^[a-z][\w+.-]*:/.exec(values[0] ?? '')?.[0];
  return start && values.length === 1 && unknowns.length === 0 ? `${method} ${start}` : method;
}
