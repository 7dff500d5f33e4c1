// Changes to a hand-rolled server's endpoint. Each adds a line below `const mcp = createEndpoint()`.
import type { Entry } from '../model/hand-rolled/entries.js';
import { type Endpoint, dispatchFrom, otherRoute } from '../model/hand-rolled/servers.js';
import { readsSessionHeader } from '../model/hand-rolled/sessions.js';
import type { Model } from '../model/model.js';

import { isStatementList } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { code, copyOf } from './code.js';
import { Draft } from './draft.js';
import { quoted } from './style.js';

export function draftFor(transform: string, endpoint: Endpoint, title: string): Draft {
  return new Draft(`${transform}:${endpoint.id}`, title, [`initialize:${endpoint.id}`]);
}

export function addToEndpoint(draft: Draft, endpoint: Endpoint, module: string, name: string, ...rest: string[]): void {
  const { declaration, installed, call: wrapper } = endpoint;
  const siblings = isStatementList(declaration.parent) ? declaration.parent.statements : [];
  const isInstallation = (statement: ts.Statement | undefined): boolean =>
    [...installed.values()].some((call) => call !== wrapper && call.parent === statement);
  let last = siblings.indexOf(declaration as never);
  while (isInstallation(siblings[last + 1])) last++;
  const callee = draft.support(declaration, module, name);
  draft.addAfter(siblings[last] ?? declaration, code(declaration)`${callee}(${[endpoint.name, ...rest].join(', ')});`);
}

export function removeFromEndpoint(draft: Draft, { installed }: Endpoint, name: string): void {
  const statement = installed.get(name)?.parent;
  if (statement) draft.remove(statement);
}

/** Lets the sessions of 2026 clients use the server's GET or DELETE route. */
export function shareRoute(model: Model, draft: Draft, endpoint: Endpoint, verb: 'GET' | 'DELETE'): void {
  if (endpoint.installed.has(`sessionRoute ${verb}`)) return;
  const { entry } = otherRoute(model, endpoint, verb);
  const at = endpoint.declaration;
  if (!entry) return addToEndpoint(draft, endpoint, 'jsonrpc', 'sessionRoute', quoted(at, verb));
  const opening = `${draft.support(at, 'jsonrpc', 'sessionRoute')}(${endpoint.name}, ${quoted(at, verb)}, `;
  wrapHandlers(draft, handlersThatKnowMcp(model, entry), opening);
}

/** The handler, after any middleware that knows the session or the method and so must see what the handler sees. */
export function handlersThatKnowMcp(model: Model, { handlers }: Entry): ts.Node[] {
  const knowsMcp = (handler: ts.Node): boolean => {
    const { code: nodes, branches } = dispatchFrom(model, [handler]);
    return branches.length > 0 || [...nodes].some((each) => readsSessionHeader(model, each));
  };
  return handlers.slice(handlers.findIndex(knowsMcp));
}

/** Puts a call around some neighbouring arguments, or around a function that is declared in place. */
export function wrapHandlers(draft: Draft, handlers: ts.Node[], opening: string, closing = ')'): void {
  const [first, last] = [handlers[0]!, handlers.at(-1)!];
  if (first !== last) {
    draft.wrap(first, opening, '');
    return draft.wrap(last, '', closing);
  }
  if (!ts.isFunctionDeclaration(first) && !ts.isMethodDeclaration(first)) return draft.wrap(first, opening, closing);
  const has = (kind: ts.SyntaxKind): boolean => first.modifiers?.some((each) => each.kind === kind) ?? false;
  const name = first.name && copyOf(first.name);
  const isMethod = ts.isMethodDeclaration(first);
  const head = isMethod
    ? `${name}: `
    : has(ts.SyntaxKind.DefaultKeyword)
      ? 'export default '
      : `export const ${name} = `;
  const keyword = `${has(ts.SyntaxKind.AsyncKeyword) ? 'async ' : ''}function `;
  draft.replaceRange(first, first.getStart(), first.parameters.pos - 1, head + opening + keyword);
  draft.replaceRange(first, first.end, first.end, isMethod ? closing : code(first)`${closing};`);
}
