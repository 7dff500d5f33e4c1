// The handlers that a platform calls with a `Request`.
import {
  calledName,
  findAll,
  nameOf,
  propertyNamed,
  unwrap,
  valueOfProperty,
} from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { importsOf } from '../../../src/edit/imports.js';

export type FetchHandler =
  /** The handler itself, as in `{ fetch(request) {} }`. */
  | { form: 'value'; node: ts.Node }
  /** The name of an object that has it as `fetch`, as in `export default app`. */
  | { form: 'member'; node: ts.Identifier }
  /** What exports it as `POST`: the keyword, or a specifier. The others are the local names of GET and DELETE. */
  | { form: 'export'; node: ts.Node; local: string; siblings: Record<string, string> };

export function fetchHandlersIn(file: ts.SourceFile): FetchHandler[] {
  const exported = exportsOf(file);
  const post = exported.get('POST');
  const siblings = Object.fromEntries(
    ['GET', 'DELETE'].flatMap((verb) => (exported.has(verb) ? [[verb, exported.get(verb)!.local]] : [])),
  ) as Record<string, string>;
  if (post) return [{ form: 'export', ...post, siblings }];

  const adapters = importsOf(file)
    .filter(({ from }) => /^hono\/(?:aws-lambda|vercel|netlify|cloudflare-pages|lambda-edge)$/.test(from))
    .flatMap(({ bindings }) => bindings.map(({ name }) => name));
  const served = findAll(file, ts.isCallExpression).flatMap((call): FetchHandler[] => {
    const last = call.arguments.at(-1);
    if (!last) return [];
    if (call.expression.getText() === 'Deno.serve') return [{ form: 'value', node: last }];
    return calledName(call) === 'serve' || adapters.includes(call.expression.getText())
      ? holderOfFetch(call.arguments[0]!)
      : [];
  });
  return served.length > 0
    ? served
    : file.statements.filter(ts.isExportAssignment).flatMap(({ expression }) => holderOfFetch(expression));
}

function holderOfFetch(expression: ts.Node): FetchHandler[] {
  const node = unwrap(expression);
  if (ts.isIdentifier(node)) return hasFetch(node) ? [{ form: 'member', node }] : [];
  const property = ts.isObjectLiteralExpression(node) ? propertyNamed(node, 'fetch') : undefined;
  return property ? [{ form: 'value', node: valueOfProperty(property) }] : [];
}

/** A Hono app or an object literal. Anything else may be a class, a router's function, or no handler at all. */
function hasFetch({ text, parent }: ts.Identifier): boolean {
  return findAll(parent.getSourceFile(), ts.isVariableDeclaration).some(({ name, initializer }) => {
    const value = name.getText() === text && initializer ? unwrap(initializer) : undefined;
    return (
      value &&
      (ts.isObjectLiteralExpression(value) ? propertyNamed(value, 'fetch') : /^new \w*Hono\b/.test(value.getText()))
    );
  });
}

function exportsOf(file: ts.SourceFile): Map<string, { node: ts.Node; local: string }> {
  const found = new Map<string, { node: ts.Node; local: string }>();
  for (const statement of file.statements) {
    if (ts.isExportDeclaration(statement) && !statement.moduleSpecifier)
      for (const node of findAll(statement, ts.isExportSpecifier))
        found.set(node.name.text, { node, local: (node.propertyName ?? node.name).text });
    const keyword = statement.getFirstToken();
    const declarations = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [statement];
    const local = declarations.length === 1 ? nameOf(declarations[0]!) : undefined;
    if (keyword?.kind === ts.SyntaxKind.ExportKeyword && local) found.set(local, { node: keyword, local });
  }
  return found;
}
