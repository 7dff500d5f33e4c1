// Servers that dispatch JSON-RPC by themselves, before and after they are given an endpoint.
import { declarationsOf } from '../../analysis/flow/declarations.js';
import type { Model } from '../model.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { supportCallee } from '../sdk.js';
import { enclosingFunction, functionName, findAll, nameOf, pathOf, receiverOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Branch, branchesIn, codeOf } from './branches.js';
import { type Entry, type Wrapper, entriesOf, isStdio, linkMiddleware } from './entries.js';

export const MCP_METHOD =
  /^(?:initialize|ping|server\/discover|(?:tools|prompts|resources|completion|logging|notifications|tasks)\/[\w/]+)$/;
/** The SDK's own handlers name methods too, and are no reason to look further. */
const NAMES_A_METHOD =
  /(?<!setRequestHandler\(\s*)['"`](?:tools\/(?:list|call)|resources\/(?:list|read)|prompts\/(?:list|get))['"`]/;
const WRAPPERS = /^(?:onLine|onData|forEachInput|(?:node|fastify|hono|fetch)Route)$/;

/** What one entry point runs. */
export interface Dispatch {
  code: Set<ts.Node>;
  /** The branches for MCP methods. */
  branches: Branch[];
}

/** An entry point that has been given to the support modules. */
export interface Endpoint extends Dispatch {
  /** What follows the transform's name in the ids of its changes. */
  id: string;
  /** The variable that holds it. */
  name: string;
  declaration: ts.VariableStatement;
  wrapper: Wrapper;
  isHttp: boolean;
  /** The call of the wrapper. */
  call: ts.CallExpression;
  /** The support calls that take it, by name. A `sessionRoute` has its method after the name. */
  installed: Map<string, ts.CallExpression>;
  introducedBy: string;
}

/** The branches for MCP methods in the server's own code. */
export function methodBranches(model: Model): Branch[] {
  return model.memo(methodBranches, () => {
    const isCandidate = ({ fileName, text }: ts.SourceFile): boolean =>
      !model.sources.isTest(fileName) && /jsonrpc|json-rpc|serverInfo/i.test(text);
    if (
      !model.mentions(NAMES_A_METHOD) ||
      !(model.files.some(isCandidate) || !model.mentions(/@modelcontextprotocol\//))
    )
      return [];
    const files = [...model.flow.files].filter(({ text }) =>
      /initiali[sz]e|(?:tools|resources|prompts)\/|method/i.test(text),
    );
    const all = files.flatMap((file) => branchesIn(model, file, MCP_METHOD));
    // A tool or a command may be called `ping` or `initialize` too.
    const sure = all.filter(({ name }) => name.includes('/'));
    return all.filter(
      (branch) =>
        sure.includes(branch) ||
        /method/i.test(branch.subject?.getText() ?? '') ||
        sure.some((other) => areSiblings(branch, other)),
    );
  });
}

function areSiblings(a: Branch, b: Branch): boolean {
  if (pathOf(a.node) !== pathOf(b.node)) return false;
  if (a.subject || b.subject) return a.subject?.getText() === b.subject?.getText();
  const owner = ({ node }: Branch): unknown =>
    ts.isCallExpression(node)
      ? node.expression.getText()
      : ts.isBinaryExpression(node)
        ? (node.left as ts.ElementAccessExpression).expression.getText()
        : node.parent;
  return owner(a) === owner(b);
}

/** The branches that answer the handshake. A client, a proxy and a logger may test for it, but have no `serverInfo`. */
export function introductions(model: Model): Branch[] {
  return model.memo(introductions, () =>
    methodBranches(model).filter(
      ({ name, body }) => /^(?:initialize|server\/discover)$/.test(name) && namesServer(model, body),
    ),
  );
}

function namesServer(model: Model, body: ts.Node[]): boolean {
  const isField = (node: ts.Node): boolean =>
    ts.isObjectLiteralElement(node) && (nameOf(node) ?? '').endsWith('serverInfo');
  const holdsField = (node: ts.Node): boolean =>
    (ts.isIdentifier(node) || ts.isPropertyAccessExpression(node)) &&
    model.flow.values(node).some((value) => value.kind === 'object' && value.node.properties.some(isField));
  return [...codeOf(model, body)].some((node) => isField(node) || holdsField(node));
}

export function dispatchFrom(model: Model, roots: ts.Node[]): Dispatch {
  const all = methodBranches(model);
  const start = roots.flatMap((root) => [root, ...(ts.isStatement(root) ? [] : model.flow.functions(root))]);
  const first = codeOf(model, start);
  start.push(
    ...introductions(model).flatMap((branch) =>
      callsByName(model, branch).some((call) => first.has(call)) ? enclosingFunction(branch.node)! : [],
    ),
  );
  const code = codeOf(model, [
    ...start,
    ...all.filter((branch) => isRegisteredWithLibrary(model, branch, first)).flatMap(({ body }) => body),
  ]);
  return {
    code,
    branches: all.filter(
      ({ node, body, subject }) => code.has(node) || (!subject && body.some((part) => code.has(part))),
    ),
  };
}

/** A library's transport is handed the server by its users, so only the name shows that it calls the dispatcher. */
export function callsByName(model: Model, { node }: Branch): ts.Node[] {
  const fn = enclosingFunction(node);
  const name = fn && functionName(fn);
  const calls = name && /^\w+$/.test(name) ? model.callsNamed(new RegExp(`^${name}$`)) : [];
  return calls.filter((call) => model.flow.values(call.expression).length === 0);
}

/** Lists of tools or the like that are served with no handshake in sight. In a project with the SDK, that answers it. */
export function strayLists(model: Model): Branch[] {
  if (
    introductions(model).length > 0 ||
    methodBranches(model).length === 0 ||
    model.mentions(/@modelcontextprotocol\//)
  )
    return [];
  const buildsList = ({ name, body }: Branch): boolean =>
    name.endsWith('/list') &&
    [...codeOf(model, body)].some((node) => ts.isObjectLiteralElement(node) && nameOf(node) === name.split('/')[0]);
  return methodBranches(model).filter(buildsList).slice(0, 1);
}

/** With an emitter or a JSON-RPC library, `rpc.addMethod(…)` is reached by any call on `rpc`. */
function isRegisteredWithLibrary(model: Model, { node }: Branch, code: Set<ts.Node>): boolean {
  const receiver = ts.isCallExpression(node) && model.flow.callees(node).length === 0 ? receiverOf(node) : undefined;
  const owners = receiver ? model.flow.values(receiver) : [];
  const usesOwner = (each: ts.Node): boolean => {
    const used = ts.isCallExpression(each) ? receiverOf(each) : undefined;
    return used !== undefined && model.flow.values(used).some((value) => owners.includes(value));
  };
  return owners.length > 0 && [...code].some(usesOwner);
}

export function bodyOf({ branches }: Dispatch, method: RegExp): ts.Node[] {
  return branches.filter(({ name }) => method.test(name)).flatMap(({ body }) => body);
}

/** The entry points that lead to a handshake and have no endpoint yet. */
export function bareEntries(model: Model): (Entry & Dispatch)[] {
  const handshakes = introductions(model);
  if (handshakes.length === 0) return [];
  const taken = endpointsOf(model).map(({ call }) => call as ts.Node);
  const found = entriesOf(model)
    .filter(
      ({ verb, handlers }) => verb !== 'get' && verb !== 'delete' && !handlers.some((each) => taken.includes(each)),
    )
    .map((entry) => ({ ...entry, ...dispatchFrom(model, entry.handlers) }))
    .filter(
      ({ branches, code }) =>
        branches.some((branch) => handshakes.includes(branch)) && !taken.some((call) => code.has(call)),
    );
  // `app.use(routes())` holds the route that matters.
  return found.filter(
    (entry) => !found.some((inner) => inner !== entry && entry.code.has(inner.node) && !inner.code.has(entry.node)),
  );
}

export function endpointsOf(model: Model): Endpoint[] {
  return model.memo(endpointsOf, () => {
    if (methodBranches(model).length === 0) return [];
    if (model.callsNamed(/[cC]reateEndpoint$/).length > 0) linkMiddleware(model);
    return model.callsNamed(/[cC]reateEndpoint$/).flatMap((made): Endpoint[] => {
      const binding = ts.isVariableDeclaration(made.parent) ? bindingOf(made.parent.name) : undefined;
      if (!binding || supportCallee(model.flow, made) !== 'createEndpoint') return [];
      const calls = binding.references.map(({ parent }) => parent).filter(ts.isCallExpression);
      const installed = new Map(calls.map((call) => [keyOf(model, call), call]));
      const [wrapper, call] = ([...installed].find(([name]) => WRAPPERS.test(name)) ?? []) as [
        Wrapper?,
        ts.CallExpression?,
      ];
      if (!wrapper || !call) return [];
      const keepsName = findAll(made, ts.isStringLiteral).some(({ text }) => text === 'initialize');
      return [
        {
          ...dispatchFrom(model, call.arguments.slice(1)),
          id: `${pathOf(made)}#${binding.name}`,
          name: binding.name,
          declaration: made.parent.parent.parent as ts.VariableStatement,
          wrapper,
          isHttp: !isStdio(wrapper),
          call,
          installed,
          introducedBy: keepsName ? 'initialize' : 'server/discover',
        },
      ];
    });
  });
}

function keyOf(model: Model, call: ts.CallExpression): string {
  const name = supportCallee(model.flow, call) ?? '';
  return name === 'sessionRoute' ? `${name} ${model.flow.strings(call.arguments[1]!)[0]}` : name;
}

/** The code of an HTTP endpoint's GET or DELETE route: a route of its own, or a branch on the request's method. */
export function otherRoute(
  model: Model,
  endpoint: Endpoint,
  verb: 'GET' | 'DELETE',
): { entry?: Entry; body: ts.Node[] } {
  const own = entriesOf(model).find(({ handlers }) => handlers.includes(endpoint.call));
  const path = own?.path ?? (endpoint.wrapper === 'fetchRoute' ? pathOf(endpoint.call) : undefined);
  const entry = entriesOf(model).find(
    (each) =>
      each.verb === verb.toLowerCase() && path && each.path === path && pathOf(each.node) === pathOf(endpoint.call),
  );
  if (entry) return { entry, body: entry.handlers.flatMap((handler) => [handler, ...model.flow.functions(handler)]) };
  return {
    body: branchesWithin(model, endpoint.code)
      .filter(({ name }) => name === verb)
      .flatMap(({ body }) => body),
  };
}

function branchesWithin(model: Model, code: Set<ts.Node>): Branch[] {
  const files = new Set([...code].filter(ts.isStatement).map((node) => node.getSourceFile()));
  return [...files].flatMap((file) => branchesIn(model, file)).filter(({ node }) => code.has(node));
}

/** The initialiser of the constant that a name refers to. */
export function initialiserOf(model: Model, use: ts.Node): ts.Expression | undefined {
  const [declaration] = declarationsOf(model, use);
  return declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
}

/** Whether an HTTP endpoint gives its clients a GET stream. */
export function hasStream(model: Model, endpoint: Endpoint): boolean {
  const opens = (node: ts.Node): boolean =>
    (ts.isStringLiteralLike(node) || ts.isIdentifier(node)) && /text\/event-stream|^streamSSE$/.test(node.text);
  return endpoint.isHttp && [...codeOf(model, otherRoute(model, endpoint, 'GET').body)].some(opens);
}
