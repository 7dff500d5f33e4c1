// Questions about whole packages, which most rules start from.
import type { Model } from './model.js';
import { findAll, pathOf } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';

const HTTP_TRANSPORT =
  /\b(?:\w*StreamableHTTPServerTransport|StreamableHTTPTransport|SSEServerTransport|createMcpHandler|serveModern\w*)\b/;
const HTTP_SERVER =
  /['"](?:(?:node:)?https?2?|express|fastify|hono|koa)['"]|\b(?:Bun|Deno)\.serve\b|\bnew Response\(|\bResponse\.json\(/;

export function folderOf(model: Model, node: ts.Node): string {
  return model.tree.packageOf(pathOf(node)).folder;
}

/** The packages whose own MCP code matches a pattern. */
export function foldersMentioning(model: Model, pattern: RegExp): Set<string> {
  const files = model.files.filter((file) => !model.sources.isTest(file.fileName) && pattern.test(file.text));
  return new Set(files.map((file) => folderOf(model, file)));
}

/** The packages that serve MCP over HTTP, with the SDK or by hand. */
export function foldersOnHttp(model: Model): Set<string> {
  return model.memo(foldersOnHttp, () => {
    const onSdk = foldersMentioning(model, /\bStdioServerTransport\b|\b(?:serve|connect)Stdio\b/);
    const listening = foldersMentioning(model, HTTP_SERVER);
    const byHand = [...foldersMentioning(model, /['"`]tools\/(?:list|call)['"`]/)].filter(
      (folder) => !onSdk.has(folder) && listening.has(folder),
    );
    return new Set([...foldersMentioning(model, HTTP_TRANSPORT), ...byHand]);
  });
}

/** The names and strings in the MCP code that match a pattern. Comments and imports do not count. */
export function wordsMatching(model: Model, pattern: RegExp): ts.Node[] {
  const loose = new RegExp(pattern.source.replace(/(?<!\[)\^|\$/g, ''), pattern.flags);
  const files = model.files.filter(
    (file) => !model.sources.isTest(file.fileName) && !file.isDeclarationFile && loose.test(file.text),
  );
  return files
    .flatMap((file) => file.statements.filter((statement) => !ts.isImportDeclaration(statement)))
    .flatMap((statement) =>
      findAll(statement, (node) => (ts.isIdentifier(node) || ts.isStringLiteralLike(node)) && pattern.test(node.text)),
    );
}

/** The first of the nodes in each package, for a finding that is made once. */
export function firstInEachPackage(model: Model, nodes: ts.Node[]): ts.Node[] {
  const ordered = nodes.toSorted((a, b) => (pathOf(a) === pathOf(b) ? b.pos - a.pos : pathOf(a) < pathOf(b) ? 1 : -1));
  return [...new Map(ordered.map((node) => [folderOf(model, node), node])).values()];
}
