// The places where messages come in: a listener on stdin, or an HTTP route.
import { declaredRange } from '../../workspace/manifest.js';
import type { Model } from '../model.js';
import { supportCallee } from '../sdk.js';
import {
  type FunctionNode,
  calledName,
  findAll,
  functionName,
  hasModifier,
  isFunction,
  nameOf,
  pathOf,
  propertyNamed,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Value, external } from '../../analysis/flow/values.js';

/** The support function that goes around an entry's handler. */
export type Wrapper = 'onLine' | 'onData' | 'forEachInput' | 'nodeRoute' | 'fastifyRoute' | 'honoRoute' | 'fetchRoute';

export interface Entry {
  wrapper: Wrapper;
  /** The call, loop or declaration that sets the handler. */
  node: ts.Node;
  /** The handler, after any middleware that is given with it. For a loop, its body. */
  handlers: ts.Node[];
  /** For a route: the HTTP method in lower case, or `all`, and the text of its path. */
  verb?: string;
  path?: string;
}

const FRAMEWORKS: Record<string, Wrapper> = { express: 'nodeRoute', fastify: 'fastifyRoute', hono: 'honoRoute' };

export function isStdio(wrapper: Wrapper): boolean {
  return !wrapper.endsWith('Route');
}

export function entriesOf(model: Model): Entry[] {
  return model.memo(entriesOf, () =>
    [...model.flow.files].flatMap((file) => findAll(file, () => true).flatMap((node) => entryAt(model, node) ?? [])),
  );
}

function entryAt(model: Model, node: ts.Node): Entry | undefined {
  if (ts.isForOfStatement(node) && node.awaitModifier && readsStdin(model, node.expression))
    return { wrapper: 'forEachInput', node, handlers: [node.statement] };
  if (ts.isCallExpression(node)) return listenerAt(model, node) ?? routeAt(model, node);
  return isFunction(node) ? exportedAt(model, node) : undefined;
}

function isStdin(value: Value): boolean {
  return (
    value.kind === 'external' &&
    /^(?:global:process\.|process:)stdin(?:\.(?:on|once|setEncoding|resume)\(\))*$/.test(
      `${value.module}:${value.path}`,
    )
  );
}

/** `chunks` for stdin itself, and `lines` for a readline interface on it. */
function readsStdin(model: Model, node: ts.Node): 'chunks' | 'lines' | undefined {
  const { flow } = model;
  if (flow.values(node).some(isStdin)) return 'chunks';
  const isReader = (value: Value): boolean => {
    if (value.kind !== 'external' || !value.module.startsWith('readline')) return false;
    const [input] = (value.site as ts.CallExpression | undefined)?.arguments ?? [];
    return input !== undefined && [...flow.values(input), ...flow.members(input, 'input')].some(isStdin);
  };
  return flow.values(node).some(isReader) ? 'lines' : undefined;
}

function listenerAt(model: Model, node: ts.CallExpression): Entry | undefined {
  const [name, receiver, handler] = [calledName(node) ?? '', receiverOf(node), node.arguments.at(-1)];
  if (!handler) return undefined;
  const handlers = [handler];
  if (receiver && /^(?:on|addListener)$/.test(name) && node.arguments.length === 2) {
    const [event] = model.flow.strings(node.arguments[0]!);
    if (event === 'request') return { wrapper: 'nodeRoute', node, handlers, verb: 'all' };
    const input = readsStdin(model, receiver);
    if (event === 'line' && input === 'lines') return { wrapper: 'onLine', node, handlers };
    return event === 'data' && input === 'chunks' ? { wrapper: 'onData', node, handlers } : undefined;
  }
  const makesServer = (value: Value): boolean =>
    value.kind === 'external' && /^https?:createServer$/.test(`${value.module}:${value.path}`);
  if (name === 'createServer' && model.flow.values(node.expression).some(makesServer))
    return { wrapper: 'nodeRoute', node, handlers, verb: 'all' };
  return node.expression.getText() === 'Deno.serve'
    ? { wrapper: 'fetchRoute', node, handlers, verb: 'all' }
    : undefined;
}

function routeAt(model: Model, node: ts.CallExpression): Entry | undefined {
  const [name, receiver, first] = [calledName(node) ?? '', receiverOf(node), node.arguments[0]];
  if (!receiver || !first || !/^(?:post|get|delete|all|use|route|on)$/.test(name)) return undefined;
  if (name === 'route') {
    const options = unwrap(first);
    const [handler, method, url] = ['handler', 'method', 'url'].map((key) =>
      ts.isObjectLiteralExpression(options) ? propertyNamed(options, key) : undefined,
    );
    const verb = /POST/.test(method?.getText() ?? '')
      ? 'post'
      : /GET|DELETE/.exec(method?.getText() ?? '')?.[0].toLowerCase();
    return (
      handler && {
        wrapper: 'fastifyRoute',
        node,
        handlers: [valueOfProperty(handler)],
        verb,
        path: url && valueOfProperty(url).getText(),
      }
    );
  }
  const last = node.arguments.at(-1)!;
  const isHandler = (each: ts.Node): boolean => ts.isCallExpression(each) || model.flow.functions(each).length > 0;
  const wrapper = isHandler(last) && frameworkOf(model, receiver, model.flow.functions(last)[0]);
  if (!wrapper || (name === 'on' && wrapper !== 'honoRoute')) return undefined;
  const handlers = wrapper === 'nodeRoute' ? node.arguments.filter(isHandler) : [last];
  const path = isHandler(first) ? /\.route\((.*?)\)/.exec(receiver.getText())?.[1] : first.getText();
  return { wrapper, node, handlers, verb: /^(?:use|on)$/.test(name) ? 'all' : name, path };
}

/** An app that cannot be traced, as in a plugin, belongs to the framework that the package depends on. */
function frameworkOf(model: Model, app: ts.Node, handler: FunctionNode | undefined): Wrapper | undefined {
  const values = model.flow.values(app);
  const traced = values.flatMap((value) =>
    value.kind === 'external' && Object.hasOwn(FRAMEWORKS, value.module) ? [value.module] : [],
  );
  const { manifest } = model.tree.packageOf(pathOf(app));
  const declared = Object.keys(FRAMEWORKS).filter(
    (name) => declaredRange(manifest, name) && (name === 'hono') === (handler?.parameters.length === 1),
  );
  return FRAMEWORKS[traced[0] ?? (values.length === 0 && declared.length === 1 ? declared[0]! : '')];
}

/** A handler that a platform calls: `export function POST`, `{ fetch(request) {} }` or a default `(req, res)`. */
function exportedAt(model: Model, node: FunctionNode): Entry | undefined {
  const name = functionName(node) ?? '';
  const holder = ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node) ? node : node.parent;
  const isExported = ts.getCombinedModifierFlags(holder as ts.Declaration) & ts.ModifierFlags.Export;
  const handlers = [node];
  if (ts.isCallExpression(node.parent) && supportCallee(model.flow, node.parent)) return undefined;
  if (/^(?:POST|GET|DELETE)$/.test(name) && isExported)
    return { wrapper: 'fetchRoute', node, handlers, verb: name.toLowerCase(), path: pathOf(node) };
  if (name === 'fetch' && ts.isObjectLiteralExpression(holder.parent))
    return { wrapper: 'fetchRoute', node, handlers, verb: 'all' };
  const isDefault =
    hasModifier(node, ts.SyntaxKind.DefaultKeyword) ||
    ts.isExportAssignment(holder) ||
    (ts.isBinaryExpression(holder) && holder.left.getText() === 'module.exports');
  const isListener = /^_?req(?:uest)?,res(?:ponse)?$/.test(node.parameters.map(nameOf).join());
  return isDefault && isListener && /(?:^|\/)api\//.test(pathOf(node))
    ? { wrapper: 'nodeRoute', node, handlers, verb: 'all' }
    : undefined;
}

/** Makes every handler's request one object, and its response another, so that what middleware puts there is followed. */
export function linkMiddleware(model: Model): void {
  const passesOn = /\b(?:req|request)(?: as \w+\))?\.\w+ = |\.locals\b|\bc\.set\(/;
  if (![...model.flow.files].some(({ text }) => passesOn.test(text))) return;
  const handlers = entriesOf(model)
    .filter(({ wrapper }) => !isStdio(wrapper))
    .flatMap((entry) => entry.handlers);
  const functions = handlers
    .flatMap((handler) => [handler, ...(ts.isCallExpression(handler) ? handler.arguments : [])])
    .flatMap((each) => model.flow.functions(each));
  const objects = [external('http', 'IncomingMessage()'), external('http', 'ServerResponse()')];
  model.flow.assume(
    functions.flatMap(({ parameters }) =>
      parameters.slice(0, 2).map((parameter, index): [ts.Node, Value] => [parameter, objects[index]!]),
    ),
  );
}
