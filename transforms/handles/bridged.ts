// Which tools of a bridged server take a handle. Their code stays as it is: a handle stands for one real session.
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { type ServerSite, serversOf } from '../../src/model/servers/servers.js';
import { joinTools, toolsReaching } from '../../src/model/servers/tool-names.js';
import { unseenHandlersOf } from '../../src/model/servers/unseen.js';
import { keepsSessions, sessionCodeOf } from '../../src/model/state/session-code.js';
import { needsHandle, touchesOf } from '../../src/model/state/touches.js';
import { isTool, outsideTools } from './outside-tools.js';

export interface SessionUse {
  /** None if no handle is needed. */
  tools: string[] | 'all';
  /** Blockers and warnings. */
  reports: Report[];
}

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
      return {
        tools: unseenHandlersOf(model, server).length > 0 ? 'all' : joinTools(tools),
        reports: outsideTools(model, handlers),
      };
    });
  // Nothing can be shown of the tools of a server that was not found.
  return {
    tools: servers.length === 0 ? 'all' : joinTools(uses.map(({ tools }) => tools)),
    reports: uses.flatMap(({ reports }) => reports),
  };
}
