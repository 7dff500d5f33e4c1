// Which servers meet clients over HTTP, and which of those are built for each client.
import { directReachOf } from '../reach.js';
import { effectsOf } from '../effects.js';
import { connectionsOf } from '../entries/entries.js';
import { modernCalls } from '../entries/entry-points.js';
import type { Model } from '../model.js';
import { folderOf, foldersOnHttp } from '../packages.js';
import { type ServerSite, serversOf } from './servers.js';
import type { FunctionNode } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';

export interface Serving {
  onHttp: ServerSite[];
  perSession: ServerSite[];
  /** Those of them whose clients could keep a session. */
  withSessions: ServerSite[];
  /** The functions that run when a server is built for a client, without the route and its transport. */
  factories: Set<FunctionNode>;
}

export function servingOf(model: Model): Serving {
  return model.memo(servingOf, () => {
    if (foldersOnHttp(model).size === 0) return { onHttp: [], perSession: [], withSessions: [], factories: new Set() };
    const connections = connectionsOf(model).filter(({ kind }) => kind !== 'stdio');
    const building = connections.filter(({ buildsServer }) => buildsServer);
    const perSession = [...new Set(building.flatMap(({ servers }) => servers))];
    // A server that no traced connection takes is on HTTP if its package is.
    const traced = new Set(connectionsOf(model).flatMap(({ servers }) => servers));
    const untraced = serversOf(model).filter(
      (each) => !traced.has(each) && foldersOnHttp(model).has(folderOf(model, each.site)),
    );
    const builders = building.flatMap(({ setUp, servers, transports }) => {
      const sites = servers.map(({ site, construction }) => construction ?? site);
      const [builds, connects] = [sites, transports].map((nodes) => effectsOf(model).leadingTo(nodes, [...setUp]));
      return [...setUp].filter((fn) => builds!.has(fn) && !connects!.has(fn));
    });
    return {
      onHttp: [...new Set(connections.flatMap(({ servers }) => servers)), ...untraced],
      perSession,
      withSessions: building.filter(({ hasSessions }) => hasSessions).flatMap(({ servers }) => servers),
      factories: directReachOf(model, builders),
    };
  });
}

/** Whether a package already serves 2026 clients. Its connections can then no longer be read as they were. */
export function isOpened(model: Model, node: ts.Node): boolean {
  const opened = model.memo(isOpened, () => new Set(modernCalls(model).map((call) => folderOf(model, call.node))));
  return opened.has(folderOf(model, node));
}
