// What the tool needs to know of a web framework: how it mounts handlers, and which of its packages it can trust.
import { pathOf, receiverOf } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import { DEPENDENCY_SECTIONS } from '../../workspace/manifest.js';
import type { Model } from '../model.js';

/** A call that makes some requests run some handlers. */
export interface Mount {
  /** The app or router that takes the handlers. */
  app?: ts.Node;
  /** Undefined for every path. */
  path?: ts.Node;
  /** Whether it takes all that lies below its path too, as middleware does. */
  isPrefix: boolean;
  /** HTTP methods in capitals. Undefined for all of them. */
  verbs?: string[];
  /** Functions, packages' middleware and routers, in the order in which they run. */
  handlers: readonly ts.Node[];
  /** What it configures a handler with. Functions in there are given requests too. */
  options?: ts.Node;
}

export interface WebFramework {
  name: string;
  /** The last names of the calls that may mount something. */
  methods: RegExp;
  mountAt(model: Model, call: ts.CallExpression): Mount | undefined;
  /** Whether middleware that is mounted below a route runs after it. */
  runsInOrder: boolean;
  /** Which parameter passes the request on to the next handler, if one does. */
  nextAt?: number;
  /** The packages of middleware that treats MCP requests alike, whatever their session and their method. */
  neutralPackages?: RegExp;
  /** Whether a handler's first parameter wraps the request that the transport is given. */
  wrapsRequest: boolean;
  /** For a server with only HTTP+SSE: a POST route, from its parts. */
  postRoute?(app: string, path: string, middleware: string[], handler: string): string;
  /** In that route, the arguments for `serveModern`, from the names of the handler's two parameters. */
  nodeArguments?(request: string, response: string): string[];
}

/**
 * Whether a call is a method of an object from one of these packages. An object that cannot be traced, such as the
 * parameter of a plug-in, counts if the package depends on one of them.
 */
export function isMethodOf(model: Model, call: ts.CallExpression, packages: RegExp, sdkMaker?: RegExp): boolean {
  const receiver = receiverOf(call);
  if (!receiver) return false;
  const values = model.flow.values(receiver);
  if (values.length > 0)
    return values.some(
      (value) =>
        value.kind === 'external' &&
        (packages.test(value.module) || (value.module === 'sdk' && sdkMaker?.test(value.path))),
    );
  const { manifest } = model.tree.packageOf(pathOf(call));
  const isDependency = DEPENDENCY_SECTIONS.some((section) =>
    Object.keys(manifest[section] ?? {}).some((name) => packages.test(name)),
  );
  return isDependency && call.arguments.some((argument) => isHandler(model, argument));
}

function isHandler(model: Model, node: ts.Node): boolean {
  return model.flow.values(node).some(({ kind }) => kind === 'function' || kind === 'external');
}
