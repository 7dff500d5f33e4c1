// A server with only HTTP+SSE gains a `/mcp` route, behind the same checks as its stream.
import { code, copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { quoted } from '../../src/edit/style.js';
import type { Connection } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import { mountsOf } from '../../src/model/entries/routes.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { concernsSession, isLogging } from '../../src/model/state/sessions.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  enclosingStatement,
  findAll,
  hasModifier,
  isFunction,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Branch } from './branch.js';
import type { Factories } from './factories.js';
import { NotConverted } from './rules.js';

const FIX = 'Add a POST route at /mcp by hand, as the page of the entry transform shows.';

export function addModernRoute(model: Model, draft: Draft, connection: Connection, factories: Factories): void {
  const transport = connection.transports[0];
  const own = transport && enclosingFunction(transport);
  if (!transport || !own)
    throw new NotConverted(connection.call, 'the route of the SSE stream could not be found', FIX);
  const stream = routeAround(model, own);
  const [mount] = mountsOf(model, stream);
  const guard = ts.findAncestor(
    transport,
    (node): node is ts.IfStatement =>
      ts.isIfStatement(node) &&
      contains(own, node) &&
      contains(node.thenStatement, transport) &&
      pathsIn(node.expression).length > 0,
  );
  const branchAt = (at: ts.Node): Branch => new Branch(model, draft, at, [connection], factories);
  if (guard) addBranch(branchAt(ts.findAncestor(guard, (node) => !ts.isIfStatement(node.parent))!), guard, own);
  else if (mount && contains(enclosingStatement(stream).parent, mount)) addMount(branchAt(stream.body!), mount, stream);
  else throw new NotConverted(transport, 'the place where the SSE route is mounted could not be found', FIX);
  draft.notes.push('2026 clients connect at /mcp. The SSE routes stay for 2025 clients.');
}

/** The mounted function that hands its requests to `fn`, or else `fn` itself. */
function routeAround(model: Model, fn: FunctionNode): FunctionNode {
  const callers = model.flow.callersOf(fn).flatMap((call) => enclosingFunction(call) ?? []);
  return [fn, ...callers].find((each) => mountsOf(model, each).length > 0) ?? fn;
}

/** Express and its kin. */
function addMount(branch: Branch, mount: ts.CallExpression, stream: FunctionNode): void {
  const { model, draft, connection } = branch;
  const statement = enclosingStatement(mount);
  const poster = model.callsNamed(/^handlePostMessage$/).flatMap((call) => enclosingFunction(call) ?? [])[0];
  const posters = poster ? [...new Set([routeAround(model, poster), poster])] : [];
  const mounts = [mount, ...(posters[0] ? mountsOf(model, posters[0]) : [])];
  const paths = mounts.flatMap((each) => model.flow.strings(each.arguments[0]!));
  const scoped = model
    .callsNamed(/^use$/)
    .filter(
      (call) =>
        (call.arguments?.length ?? 0) > 1 && pathsIn(call.arguments![0]!).some(({ text }) => paths.includes(text)),
    );
  refusePathChecks(statement, paths);

  const [req, res] = namesOf(stream);
  const middleware = [
    ...scoped.flatMap((call) => call.arguments!.slice(1)),
    ...mounts.flatMap((each) => each.arguments.slice(1, -1)),
  ].map((each) => copyOf(each));
  const raw = connection.transports[0]!.arguments?.[1]?.getText().endsWith('.raw') ? '.raw' : '';
  const serve = (): string => code(mount)`await ${branch.serve([req + raw, res + raw, `${req}.body`], false)};`;
  const checks = posters.flatMap((each) => checksOf(model, each, stream)).filter((line) => !/^return;?$/.test(line));
  const lines = [
    ...checks,
    ...branch.linesWith(ts.isBlock(stream.body!) ? stream.body.statements : [stream.body!], serve),
  ];
  const path = modernPath(paths[0] ?? '/');
  const rival = routeAt(model, path, statement);
  if (rival && raw) throw new NotConverted(rival, `${path} already takes POST requests`, FIX);
  // This comes before the middleware, which would otherwise run twice for a 2025 message.
  if (rival) middleware.unshift(skipFor2025(draft, mount));
  const parameters = [req, res].map(
    (name, index) => name + (stream.parameters[index]?.type ? `: ${stream.parameters[index].type.getText()}` : ''),
  );
  const route = code(mount)`
    ${receiverOf(mount)!.getText()}.post(${[quoted(mount, path), ...new Set(middleware)].join(', ')}, async (${parameters.join(', ')}) => {
      ${lines}
    });
  `;
  if (rival) draft.addBefore(rival, `${route}\n`);
  else draft.addAfter(statement, `\n${route}`);
}

function skipFor2025(draft: Draft, at: ts.Node): string {
  const test = draft.support(at, 'modern', 'isModernRequest');
  return `(req, _res, next) => (${test}(req) ? next() : next(${quoted(at, 'route')}))`;
}

/** A route that takes the 2025 messages at the path that 2026 clients will use. The new one must come before it. */
function routeAt(model: Model, path: string, stream: ts.Statement): ts.Statement | undefined {
  const [rival] = model
    .callsNamed(/^(?:post|all)$/)
    .filter(({ arguments: given = [] }) => given.length > 1 && model.flow.strings(given[0]!).includes(path))
    .map(enclosingStatement);
  if (rival && rival.parent !== stream.parent)
    throw new NotConverted(rival, `${path} already takes POST requests`, FIX);
  return rival;
}

/** `node:http`, where the stream has a branch of the one handler. */
function addBranch(branch: Branch, guard: ts.IfStatement, handler: FunctionNode): void {
  const { expression, thenStatement } = guard;
  const isForGet = (node: ts.Node): boolean => ts.isIfStatement(node) && /['"]GET['"]/.test(node.expression.getText());
  if (ts.findAncestor(branch.at.parent, (node) => (isFunction(node) ? 'quit' : isForGet(node))))
    throw new NotConverted(expression, 'only GET requests reach the SSE branch', FIX);
  refusePathChecks(
    guard,
    pathsIn(expression).map(({ text }) => text),
  );

  const request = [...handler.parameters.slice(0, 2).map(({ name }) => name.getText()), 'undefined'];
  const lines = branch.linesWith(
    ts.isBlock(thenStatement) ? thenStatement.statements : [thenStatement],
    () =>
      code(
        guard,
      )`${hasModifier(handler, ts.SyntaxKind.AsyncKeyword) ? 'await' : 'void'} ${branch.serve(request, false)};`,
  );
  const swapped = (text: string): string => (text === 'GET' ? 'POST' : text.startsWith('/') ? modernPath(text) : text);
  const swaps = new Map(
    findAll(expression, ts.isStringLiteralLike).map((literal) => [
      literal as ts.Node,
      quoted(guard, swapped(literal.text)),
    ]),
  );
  const text = code(guard)`
    if (${copyOf(expression, swaps)}) {
      ${lines}
      return;
    }
  `;
  branch.draft.addBefore(branch.at, `${text}\n`);
}

/** `/mcp` beside `/sse`, under the same prefix. */
function modernPath(path: string): string {
  return path.replace(/(?:\/mcp)?\/[^/]*$/, '/mcp');
}

function pathsIn(node: ts.Node): ts.StringLiteralLike[] {
  return findAll(node, ts.isStringLiteralLike).filter(({ text }) => text.startsWith('/'));
}

function namesOf({ parameters }: FunctionNode): [string, string] {
  const [req = 'req', res = 'res'] = parameters.map(({ name }) => name.getText());
  return [req.startsWith('_') && bindingOf(parameters[0]!.name)!.references.length === 0 ? 'req' : req, res];
}

/** The checks that the message route makes before it looks for the session, where the stream does not make them too. */
function checksOf(model: Model, poster: FunctionNode | undefined, stream: FunctionNode): string[] {
  const statements = poster?.body && ts.isBlock(poster.body) ? poster.body.statements : [];
  const checks = statements.filter(
    (each) =>
      !concernsSession(model, each) &&
      !isLogging(each) &&
      !/session/i.test(each.getText()) &&
      !stream.getText().includes(each.getText()),
  );
  if (!checks.some((statement) => /\b(?:401|403|429)\b/.test(statement.getText()))) return [];
  if (namesOf(poster!).join() !== namesOf(stream).join())
    throw new NotConverted(
      checks[0]!,
      'the message route makes checks of its own, under other names for the request and the response',
      FIX,
    );
  return checks.map((statement) => copyOf(statement));
}

/** A check that applies to the old paths by name would not cover the new one. */
function refusePathChecks(route: ts.Node, paths: string[]): void {
  const isTest = ({ parent }: ts.Node): boolean =>
    ts.isBinaryExpression(parent) ||
    (ts.isCallExpression(parent) && /^(?:startsWith|includes)$/.test(calledName(parent) ?? '')) ||
    (ts.isArrayLiteralExpression(parent) && !ts.isCallExpression(parent.parent));
  const [check] = pathsIn(route.getSourceFile()).filter(
    (path) => paths.includes(path.text) && isTest(path) && !contains(route, path) && !ts.findAncestor(path, isLogging),
  );
  if (check) throw new NotConverted(check, 'this check applies to the old path by name, and would not cover /mcp', FIX);
}
