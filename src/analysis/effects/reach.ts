// The call graph: which of the project's functions a handler may run.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Model } from '../../model/model.js';
import { bindingOf } from '../syntax/scope.js';
import type { Handler } from '../../model/servers/servers.js';
import {
  type FunctionNode,
  type Invocation,
  enclosingFunction,
  isAccess,
  isFunction,
  isInvocation,
  nameOf,
  unwrap,
  walk,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';

interface Edge {
  targets: FunctionNode[];
  /** For a call of a parameter, the function that it belongs to. Its own caller knows better what was passed. */
  parameterOf?: ts.Node;
}

/** The parameter that a call invokes, if it invokes one directly. */
export function calledParameter(call: Invocation): ts.ParameterDeclaration | undefined {
  const declaration = bindingOf(unwrap(call.expression))?.declaration;
  return declaration && ts.isParameter(declaration) ? declaration : undefined;
}

/** The functions that a call is given. */
export function callbacksOf(model: Model, call: Invocation): FunctionNode[] {
  return (call.arguments ?? []).flatMap((argument) =>
    model.flow.values(argument).flatMap((value) => (value.kind === 'function' ? [value.node] : [])),
  );
}

function edgesOf(model: Model, root: ts.Node): Edge[] {
  return getOrCreate(
    model.memo(edgesOf, () => new Map<ts.Node, Edge[]>()),
    root,
    () => {
      const edges: Edge[] = [];
      walk(root, (node) => {
        if (node !== root && isFunction(node)) {
          edges.push({ targets: [node] });
          return false;
        }
        if (isAccess(node)) edges.push({ targets: gettersAt(model, node) });
        if (ts.isTaggedTemplateExpression(node)) edges.push({ targets: model.flow.functions(node.tag) });
        if (!isInvocation(node)) return true;
        edges.push({ targets: model.flow.callees(node), parameterOf: calledParameter(node)?.parent });
        for (const argument of (node.arguments ?? []).filter((each) => !isFunction(each))) {
          const declaration = bindingOf(unwrap(argument))?.declaration;
          const targets = model.flow
            .values(argument)
            .flatMap((value) => (value.kind === 'function' ? [value.node] : []));
          edges.push({
            targets,
            parameterOf: declaration && ts.isParameter(declaration) ? declaration.parent : undefined,
          });
        }
        return true;
      });
      return edges.filter(({ targets }) => targets.length > 0);
    },
  );
}

export function gettersAt(
  model: Model,
  access: ts.PropertyAccessExpression | ts.ElementAccessExpression,
): FunctionNode[] {
  return model.flow.values(access.expression).flatMap((owner) => {
    const members: readonly ts.Node[] =
      owner.kind === 'instance' ? owner.node.members : owner.kind === 'object' ? owner.node.properties : [];
    return members.filter(ts.isAccessor).filter((member) => nameOf(member) === nameOf(access));
  });
}

/** The functions that some code may run, with itself if it is one. Callbacks count as run. */
export function reachOf(model: Model, from: Handler | readonly ts.Node[]): Set<FunctionNode> {
  model.flow.deepen();
  const roots: readonly ts.Node[] = 'registration' in from ? from.functions : from;
  const wrappers = 'registration' in from ? wrappersOf(from.callback) : [];
  const bound = new Set<ts.Node>(wrappers.flatMap((call) => model.flow.callees(call)));
  const reached = new Set<ts.Node>([...roots, ...wrappers.flatMap((call) => callbacksOf(model, call))]);
  const waiting: Edge[] = [];
  for (let size = -1; size !== reached.size;) {
    for (const node of reached) {
      for (const edge of edgesOf(model, node)) {
        if (edge.parameterOf) waiting.push(edge);
        else edge.targets.forEach((target) => reached.add(target));
      }
    }
    size = reached.size;
    for (const { targets, parameterOf } of waiting.splice(0)) {
      if (!reached.has(parameterOf!) && !bound.has(parameterOf!)) targets.forEach((target) => reached.add(target));
    }
  }
  return new Set([...reached].filter(isFunction));
}

/** The calls in `withLogging(withAuth(handler))`. */
export function wrappersOf(callback: ts.Node): ts.CallExpression[] {
  const node = unwrap(callback);
  const declaration = bindingOf(node)?.declaration;
  if (declaration && ts.isVariableDeclaration(declaration) && declaration.initializer)
    return wrappersOf(declaration.initializer);
  return ts.isCallExpression(node) ? [node, ...node.arguments.flatMap((argument) => wrappersOf(argument))] : [];
}

export function isReached(reach: ReadonlySet<FunctionNode>, node: ts.Node): boolean {
  const fn = enclosingFunction(node);
  return fn !== undefined && reach.has(fn);
}

/** The functions that run while some code runs, without the callbacks and handlers that it only sets up. */
export function directReachOf(model: Model, roots: readonly ts.Node[]): Set<FunctionNode> {
  const reached = new Set<ts.Node>(roots);
  for (const root of reached) {
    walk(root, (node) => {
      if (node !== root && isFunction(node)) return false;
      if (!isInvocation(node)) return true;
      const isImmediate = /\.(?:forEach|map|flatMap|filter|then|run)$/.test(node.expression.getText());
      for (const fn of [...model.flow.callees(node), ...(isImmediate ? callbacksOf(model, node) : [])]) reached.add(fn);
      return true;
    });
  }
  return new Set([...reached].filter(isFunction));
}
