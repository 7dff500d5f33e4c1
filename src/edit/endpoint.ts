// Changes to a hand-rolled server's endpoint. Each adds a line below `const mcp = createEndpoint()`.
import { type Endpoint, otherRoute } from '../model/hand-rolled/servers.js';
import type { Model } from '../model/model.js';
import { supportCallee } from '../model/sdk.js';
import { isStatementList } from '../model/syntax.js';
import { ts } from '../model/typescript.js';
import { code, copyOf } from './code.js';
import { Draft } from './draft.js';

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

/** Lets the sessions of 2026 clients use the server's GET or DELETE route, where that is a route of its own. */
export function shareRoute(model: Model, draft: Draft, endpoint: Endpoint, verb: 'GET' | 'DELETE'): void {
  const handler = otherRoute(model, endpoint, verb).entry?.handlers.at(-1);
  if (!handler || supportCallee(model.flow, handler) === 'sessionRoute') return;
  wrapHandlers(
    draft,
    [handler],
    code(handler)`${draft.support(handler, 'jsonrpc', 'sessionRoute')}(${endpoint.name}, '${verb}', `,
  );
}

/** Puts a call around some neighbouring arguments, or around a function that is declared in place. */
export function wrapHandlers(draft: Draft, handlers: ts.Node[], opening: string): void {
  const [first, last] = [handlers[0]!, handlers.at(-1)!];
  if (first !== last) {
    draft.wrap(first, opening, '');
    return draft.wrap(last, '', ')');
  }
  if (!ts.isFunctionDeclaration(first) && !ts.isMethodDeclaration(first)) return draft.wrap(first, opening, ')');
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
  draft.replaceRange(first, first.end, first.end, isMethod ? ')' : code(first)`);`);
}
