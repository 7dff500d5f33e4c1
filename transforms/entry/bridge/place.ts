// Writes a bridge into a file, and takes one out.
import { freeName } from '../../../src/analysis/syntax/scope.js';
import { calledName, findAll, isStatementList, receiverOf } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { code } from '../../../src/edit/code.js';
import type { Draft } from '../../../src/edit/draft.js';
import { wrapHandlers } from '../../../src/edit/endpoint.js';
import { importsOf } from '../../../src/edit/imports.js';
import type { Bridge } from '../../../src/model/entries/bridges.js';
import type { FetchHandler } from './fetch-handlers.js';

const COMMENT = '// Serves 2026-07-28 clients too, through the same code.';

function objectOf(entries: string[]): string {
  return entries.length > 0 ? `{ ${entries.join(', ')} }` : '';
}

export function statementAround(node: ts.Node): ts.Node {
  return ts.findAncestor(node, (each) => each.parent && ts.isStatement(each) && isStatementList(each.parent))!;
}

/** Above the statement that holds `node`, which must run before anything reads stdin. */
export function placeStdioBridge(draft: Draft, node: ts.Node, options: string[] = []): void {
  const call = `${draft.support(node, 'bridge-stdio', 'bridgeStdio')}(${objectOf(options)})`;
  draft.addBefore(statementAround(node), `${COMMENT}\n${code(node)`${call};`}`);
}

/** Above the file's one `listen` call, or else below its imports. */
export function placeHttpBridge(draft: Draft, file: ts.SourceFile, options: string[]): void {
  const listens = findAll(file, ts.isCallExpression).filter(
    (call) => calledName(call) === 'listen' && receiverOf(call),
  );
  const call = `${draft.support(file, 'bridge-http', 'bridgeHttp')}(${objectOf(options)})`;
  const lines = `${COMMENT}\n${code(file)`${call};`}`;
  const listen = listens.length === 1 ? statementAround(listens[0]!) : undefined;
  // Where a file only may listen, its app is also handed to others who do.
  if (listen?.parent === file && !ts.isIfStatement(listen)) return draft.addBefore(listen, lines);
  const imports = importsOf(file).map(({ statement }) => statement);
  const isPreamble = (each: ts.Statement): boolean =>
    imports.includes(each) || (ts.isExpressionStatement(each) && ts.isStringLiteral(each.expression));
  const last = file.statements[file.statements.findIndex((each) => !isPreamble(each)) - 1];
  if (last) draft.addAfter(last, `\n${lines}`);
  else draft.addBefore(file.statements[0]!, `${lines}\n`);
}

export function placeFetchBridge(draft: Draft, handler: FetchHandler, options: string[]): void {
  const { node } = handler;
  const callee = draft.support(node, 'bridge-fetch', 'bridgeFetch');
  const rest = (more: string[] = []): string =>
    [objectOf([...options, ...more])]
      .filter(Boolean)
      .map((each) => `, ${each}`)
      .join('');
  if (handler.form === 'value') return wrapHandlers(draft, [node], `${callee}(`, `${rest()})`);
  if (handler.form === 'member') {
    const member = `${node.getText()}.fetch`;
    return draft.addBefore(
      statementAround(node),
      `${COMMENT}\n${code(node)`${member} = ${callee}(${member}${rest()});`}`,
    );
  }
  // The module's own name for the handler stays, since its other handlers may call it.
  const file = node.getSourceFile();
  const name = freeName(file, 'bridgedPost');
  const methods = Object.entries(handler.siblings).map(([verb, local]) =>
    verb === local ? verb : `${verb}: ${local}`,
  );
  const line = code(
    node,
  )`const ${name} = ${callee}(${handler.local}${rest([`methods: ${objectOf(methods) || '{}'}`])});`;
  if (!ts.isExportSpecifier(node)) draft.replaceRange(node, node.getStart(), node.end + 1, '');
  else if (node.parent.elements.length > 1) draft.removeItems(node.parent.elements, [node]);
  else draft.remove(node.parent.parent);
  draft.addAfter(file.statements.at(-1)!, `\n${COMMENT}\n${line}\n${code(node)`export { ${name} as POST };`}`);
}

/** Options that are not written in the call itself are the user's to change. */
export function addOptions(draft: Draft, { call, kind, options }: Bridge, entries: string[]): void {
  if (entries.length === 0) return;
  if (options) return draft.append(options, entries);
  if (call.arguments.length > (kind === 'fetch' ? 1 : 0)) return;
  const end = call.arguments[0]?.end ?? call.end - 1;
  draft.replaceRange(call, end, end, (kind === 'fetch' ? ', ' : '') + objectOf(entries));
}

/** For when a later run has proven the entry. Its import goes by itself. */
export function removeBridge(draft: Draft, { call, kind }: Bridge): void {
  const statement = statementAround(call);
  const [handler] = call.arguments;
  const isReassignment = ts.isBinaryExpression(call.parent) && call.parent.left.getText() === handler?.getText();
  if (kind !== 'fetch' || isReassignment) return draft.remove(statement);
  draft.replaceRange(call, call.getStart(), handler!.getStart(), '');
  draft.replaceRange(call, handler!.end, call.end, '');
}
