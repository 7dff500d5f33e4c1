// Puts a support call such as `enableReplay(server)` where a server is built.
import type { Hook } from '../model/servers/hooks.js';
import type { Model } from '../model/model.js';
import { bindingOf } from '../analysis/syntax/scope.js';
import { supportCallee } from '../model/sdk.js';
import { type Handler, type ServerSite, serversAt } from '../model/servers/servers.js';
import { enclosingStatement, isAssignment, isStatementList, outermost, receiverOf } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { code, copyOf } from './code.js';
import type { Draft } from './draft.js';

export interface Installation {
  module: string;
  /** A support function that takes the server first and returns it. */
  name: string;
  /** Its further arguments, for code that goes at `anchor`. */
  rest?: (anchor: ts.Node) => string;
}

/** The call that already installs one of these support functions on a server. */
export function installed(model: Model, server: ServerSite, name: RegExp): ts.CallExpression | undefined {
  return model.callsNamed(/./).find((call): call is ts.CallExpression => {
    const [first] = call.arguments ?? [];
    return (
      first !== undefined &&
      name.test(supportCallee(model.flow, call) ?? '') &&
      serversAt(model, first).includes(server)
    );
  });
}

/** Several drafts may ask for the same installation; it is written once. */
export function install(model: Model, draft: Draft, server: ServerSite, { module, name, rest }: Installation): void {
  const isPresent = model.memo(
    `installed:${name}:${server.site.getSourceFile().fileName}:${server.site.pos}`,
    () => model.mentions(new RegExp(`\\b${name}\\b`)) && installed(model, server, new RegExp(`^${name}$`)),
  );
  if (isPresent) return;
  // A layer tracks requests as well.
  const tracker =
    name !== 'trackRequests' && model.mentions(/\btrackRequests\(/)
      ? installed(model, server, /^trackRequests$/)
      : undefined;
  if (tracker && ts.isExpressionStatement(tracker.parent)) draft.remove(tracker.parent);
  const { site, construction } = server;
  const callee = draft.support(site, module, name);
  const more = rest ? `, ${rest(site)}` : '';
  if (ts.isClassLike(site)) {
    if (construction) return draft.addAfter(enclosingStatement(construction), code(site)`${callee}(this${more});`);
    // With no constructor to add to, each place that makes the subclass installs it.
    const makers = model
      .callsNamed(/./)
      .filter((call) => ts.isNewExpression(call) && serversAt(model, call).includes(server));
    return makers.forEach((maker) => install(model, draft, { ...server, site: maker }, { module, name, rest }));
  }
  const holder = holderOf(site);
  if (holder) draft.addAfter(enclosingStatement(site), code(site)`${callee}(${holder}${more});`);
  else draft.wrap(site, `${callee}(`, `${more})`);
}

/** `server` in the statement `const server = …` or `server = …`. */
function holderOf(site: ts.Node): string | undefined {
  const { parent } = outermost(site);
  if (ts.isVariableDeclaration(parent))
    return isStatementList(parent.parent.parent.parent) ? bindingOf(parent.name)?.name : undefined;
  const isStatement =
    isAssignment(parent) && ts.isExpressionStatement(parent.parent) && isStatementList(parent.parent.parent);
  return isStatement ? parent.left.getText() : undefined;
}

/** Lets support code find the request in progress. Every layer does that too. */
export function trackRequests(model: Model, draft: Draft, servers: ServerSite[]): void {
  const hasLayer = (server: ServerSite): boolean =>
    model.mentions(/\b(?:enable(?:Replay|Handles)|replayWhereAllowed|holdAsks)\(/) &&
    installed(model, server, /^(?:enable(?:Replay|Handles)|replayWhereAllowed|holdAsks)$/) !== undefined;
  for (const server of servers.filter((each) => !hasLayer(each)))
    install(model, draft, server, { module: 'request', name: 'trackRequests' });
}

/** `server.onclose = hook` becomes `name(server, hook)`, and so does a call that sets a hook. */
export function setHookThrough(draft: Draft, { node, server, callback }: Hook, module: string, name: string): void {
  draft.replaceRange(
    node,
    node.getStart(),
    callback.getStart(),
    `${draft.support(node, module, name)}(${server.getText()}, `,
  );
  if (isAssignment(node)) draft.wrap(node, '', ')');
}

/** `server.setRequestHandler(method, handler)` becomes `name(server, handler)`. */
export function setHandlerThrough(
  draft: Draft,
  { registration, callback }: Handler,
  module: string,
  name: string,
): void {
  draft.replace(registration.expression, draft.support(registration, module, name));
  draft.replaceRange(
    registration,
    registration.arguments[0]!.getStart(),
    registration.arguments.at(-2)?.end ?? callback.pos,
    copyOf(receiverOf(registration)!),
  );
}
