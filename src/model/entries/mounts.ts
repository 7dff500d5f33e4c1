// Where a project's handlers are mounted, and what each handler in a mount is.
import { wrappersOf } from '../../analysis/effects/summaries.js';
import { indexOf } from '../../analysis/syntax/file-index.js';
import type { External, Value } from '../../analysis/flow/values.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  enclosingFunction,
  isFunction,
  nameOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Mount, WebFramework } from '../frameworks/framework.js';
import { WEB_FRAMEWORKS } from '../frameworks/index.js';
import type { Model } from '../model.js';

export interface Mounted extends Mount {
  call: ts.CallExpression;
  framework: WebFramework;
  /** The calls that made its app. None if the app cannot be traced, and may be any of its framework. */
  sites: ts.Node[];
}

/** What one argument of a mount may be. */
export interface Handler {
  functions: FunctionNode[];
  /** The functions inside wrappers, as in `catchErrors(route)`. */
  wrapped: FunctionNode[];
  /** Packages' middleware, and routers. */
  externals: External[];
  isUnknown: boolean;
}

export function allMounts(model: Model): Mounted[] {
  return model.memo(allMounts, () =>
    [...model.flow.files]
      .flatMap((file) => indexOf(file).calls.filter(ts.isCallExpression))
      .flatMap((call) => {
        const name = importedName(call);
        // An app that cannot be traced may belong to any framework that the package depends on.
        return WEB_FRAMEWORKS.flatMap((framework) => {
          const mount = call.arguments.length > 0 && framework.methods.test(name) && framework.mountAt(model, call);
          return mount ? [{ ...mount, call, framework, sites: mount.app ? sitesOf(model, mount.app) : [] }] : [];
        });
      }),
  );
}

/** `createServer` in `import { createServer as listen }`. */
function importedName(call: ts.CallExpression): string {
  const declaration = bindingOf(unwrap(call.expression))?.declaration;
  if (declaration && ts.isImportSpecifier(declaration)) return (declaration.propertyName ?? declaration.name).text;
  return (declaration && ts.isBindingElement(declaration) ? nameOf(declaration) : calledName(call)) ?? '';
}

export function sitesOf(model: Model, app: ts.Node): ts.Node[] {
  return model.flow.values(app).flatMap((value) => (value.kind === 'external' && value.site) || []);
}

export function handlerAt(model: Model, argument: ts.Node): Handler {
  const node = ts.isSpreadElement(argument) ? argument.expression : argument;
  const { values, unknowns } = model.flow.trace(node);
  const items = new Set<Value>(values);
  for (const value of items)
    if (value.kind === 'array' || value.kind === 'derived')
      model.flow.memberOf(value, undefined).forEach((item) => items.add(item));
  const literals = [...items].flatMap((value) => (value.kind === 'array' ? [...value.node.elements] : []));
  return {
    functions: [
      ...new Set([
        ...model.flow.functions(node),
        ...[...items].flatMap((value) => (value.kind === 'function' ? [value.node] : [])),
      ]),
    ],
    wrapped: [node, ...literals]
      .flatMap((each) => wrappersOf(each))
      .filter((call) => !allMounts(model).some((mount) => mount.call === call))
      .flatMap((call) => call.arguments.flatMap((each) => model.flow.functions(each))),
    externals: [...items].filter((value) => value.kind === 'external'),
    isUnknown:
      unknowns.length > 0 ||
      items.size === 0 ||
      [...items].some(({ kind }) => kind === 'object' || kind === 'instance') ||
      literals.some((item) => !ts.isSpreadElement(item) && model.flow.trace(item).unknowns.length > 0),
  };
}

/** The mounts whose handlers run a function, and the functions on the way that nothing in the project mounts or calls. */
export function mountsOf(model: Model, fn: FunctionNode): { mounts: Mounted[]; unmounted: FunctionNode[] } {
  const found = { mounts: new Set<Mounted>(), unmounted: [] as FunctionNode[] };
  const above = new Set([fn]);
  for (const each of above) {
    const own = allMounts(model).filter(({ handlers }) =>
      handlers.some((argument) => {
        const { functions, wrapped } = handlerAt(model, argument);
        return functions.includes(each) || wrapped.includes(each);
      }),
    );
    own.forEach((mount) => found.mounts.add(mount));
    if (own.length > 0) continue;
    const callers = model.flow.callersOf(each).flatMap((call) => enclosingFunction(call) ?? []);
    // A callback, such as that of `req.on('end', …)`, is run by the function around it.
    const outer = ts.isCallExpression(each.parent) && ts.findAncestor(each.parent, isFunction);
    if (callers.length === 0 && !outer) found.unmounted.push(each);
    for (const next of outer ? [outer] : callers) above.add(next);
  }
  return { mounts: [...found.mounts], unmounted: found.unmounted };
}

export function takes({ verbs }: Mount, verb: string): boolean {
  return verbs === undefined || verbs.includes(verb);
}
