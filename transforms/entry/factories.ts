// Gives each connection that has no server of its own a function that builds one.
import { copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Connection } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import { isRepeatable } from '../../src/model/servers/repeatable.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { MENTIONS_CHANGES } from '../../src/model/notifications/sends.js';
import type { ServerSite } from '../../src/model/servers/servers.js';
import { buildsFresh, setUpOf } from '../../src/model/servers/set-up.js';
import { contains, enclosingStatement, isAwait, receiverOf, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { asFactory, extractFactory } from './extract.js';
import { NotConverted } from './rules.js';
import { shareServer } from './shared-server.js';

const KEEP_IT = 'Keep the server in a const, and connect that.';

export interface Factory {
  /** The function, for code at `anchor`. */
  text(anchor: ts.Node): string;
  /** An expression that builds a server. Undefined for a server that `perConnection` holds. */
  call?: string;
  /** The variable that code goes on closing. On stdio it now holds the connection. */
  closedAs?: string;
  /** Where the statements lie that were copied to make the function. They can take no other edit. */
  copied?: ts.TextRange;
}

export interface Factories {
  of: Map<ts.CallExpression, Factory>;
  /** The servers for which `new` now gives a stand-in, so that a request needs `newConnection`. */
  shared: Set<ServerSite>;
}

export function makeFactories(model: Model, draft: Draft, connections: Connection[]): Factories {
  const result: Factories = { of: new Map(), shared: new Set() };
  const waiting = connections.filter(({ buildsServer }) => !buildsServer);
  // HTTP comes first, since a server that it shares is shared on stdio too.
  for (const connection of [...waiting.filter(isOverHttp), ...waiting.filter((each) => !isOverHttp(each))]) {
    const { call } = connection;
    const receiver = receiverOf(call)!;
    if (result.of.has(call)) continue;
    const text = (anchor: ts.Node): string =>
      `() => ${draft.support(anchor, 'per-connection', 'newConnection')}(${copyOf(receiver)})`;
    if (!isOverHttp(connection) && connection.servers.some((server) => result.shared.has(server))) {
      result.of.set(call, { text });
      continue;
    }
    if (buildsFresh(model, receiver)) {
      if (isOverHttp(connection) && !isRepeatable(model, [receiver]))
        throw new NotConverted(receiver, 'this would run for each request, and make its state anew', KEEP_IT);
      result.of.set(call, { text: () => asFactory(model, receiver), call: copyOf(receiver) });
      continue;
    }
    const variable = bindingOf(unwrap(receiver));
    const group = connections.filter(
      (each) => each.call === call || (variable && bindingOf(unwrap(receiverOf(each.call)!)) === variable),
    );
    if (tryExtracting(model, draft, group, result)) continue;
    for (const server of shareServer(model, draft, receiver, group.some(isOverHttp))) result.shared.add(server);
    for (const each of group) result.of.set(each.call, { text });
  }
  return result;
}

function isOverHttp({ kind }: Connection): boolean {
  return kind !== 'stdio';
}

function tryExtracting(model: Model, draft: Draft, group: Connection[], { of }: Factories): boolean {
  const calls = [...new Set(group.map(({ call }) => call))];
  const setUp = calls.length === group.length ? setUpOf(model, calls) : undefined;
  if (!setUp) return false;
  const { closes, variable, statements } = setUp;
  const [first] = calls as [ts.CallExpression];
  const statement = enclosingStatement(first);
  const isPlainStdio =
    group.length === 1 &&
    group[0]!.kind === 'stdio' &&
    (isAwait(first.parent) ? first.parent : first).parent === statement &&
    ts.isExpressionStatement(statement);
  if (closes.length > 0 && !(isPlainStdio && closes.every((use) => contains(statement.parent, use)))) return false;
  // Code in the moved range is copied, so it cannot take other edits. And over HTTP, one server's notices reach all.
  const copied = { pos: statements[0]!.pos, end: statements.at(-1)!.end };
  const isInRange = calls.some((call) => copied.pos < call.pos && call.pos < copied.end);
  const setsOnClose = statements.some((each) => /\.onclose\s*=/.test(each.getText()));
  const notifies = group.some(isOverHttp) && model.mentions(MENTIONS_CHANGES);
  if (isInRange || setsOnClose || notifies) return false;
  if (group.some(isOverHttp) && !isRepeatable(model, statements)) return false;

  const { factory, call } = extractFactory(model, draft, setUp);
  for (const each of group) {
    of.set(each.call, { text: () => factory, call, copied, closedAs: closes.length > 0 ? variable.name : undefined });
    if (each.kind !== 'stdio') draft.replace(receiverOf(each.call)!, call);
  }
  return true;
}
