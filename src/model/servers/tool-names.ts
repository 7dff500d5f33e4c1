// Which tools can reach some code, where one handler serves several.
import { reachOf, isReached, reachesAround } from '../reach.js';
import type { Model } from '../model.js';
import { asMethodCall, isSdk } from '../sdk.js';
import type { Handler } from './servers.js';
import {
  type FunctionNode,
  calledName,
  contains,
  findAll,
  isFunction,
  nameOf,
  outermost,
  propertyNamed,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';

/** The names of the tools through which a handler reaches any of the nodes, or `all` where that cannot be told. */
export function toolsReaching(model: Model, handler: Handler, nodes: readonly ts.Node[]): string[] | 'all' {
  const reach = reachOf(model, handler);
  const targets = nodes.filter((node) => isReached(reach, node));
  if (targets.length === 0) return [];
  if (handler.name !== undefined) return [handler.name];

  const branches = namedBranches(model, handler, reach);
  if (reachesAround(model, handler.functions, new Set(targets), new Set(branches.keys()))) return 'all';
  const reaches = (branch: ts.Node): boolean => {
    const inner = reachOf(model, [branch]);
    return targets.some((target) => contains(branch, target) || isReached(inner, target));
  };
  return [...new Set([...branches].filter(([branch]) => reaches(branch)).flatMap(([, names]) => names))];
}

export function joinTools(all: (string[] | 'all')[]): string[] | 'all' {
  return all.includes('all') ? 'all' : [...new Set(all.flat())];
}

/** The cases, `if` branches and table entries that run for one tool alone. */
function namedBranches(model: Model, handler: Handler, reach: Set<FunctionNode>): Map<ts.Node, string[]> {
  const { flow } = model;
  const branches = new Map<ts.Node, string[]>();
  const isName = (node: ts.Node | undefined): boolean => isSdk(flow, node, /^Request\.params\.name$/);
  const nodes = [...reach].flatMap(choicesIn);
  let findsByName = !handler.isDispatcher;
  const registered = handler.isDispatcher ? undefined : flow.strings(asMethodCall(handler.registration).args[0]!);

  for (const node of new Set(nodes)) {
    if (ts.isSwitchStatement(node) && isName(node.expression)) {
      let names: string[] | undefined = [];
      for (const clause of node.caseBlock.clauses) {
        const own = ts.isCaseClause(clause) ? flow.strings(clause.expression) : [];
        names = names && own.length === 1 ? [...names, ...own] : undefined;
        if (names) branches.set(clause, names);
        if (/\b(?:break|return|throw)\b/.test(clause.statements.at(-1)?.getText() ?? '')) names = [];
      }
    } else if (
      ts.isBinaryExpression(node) &&
      /^===?$/.test(node.operatorToken.getText()) &&
      [node.left, node.right].some(isName)
    ) {
      const other = isName(node.left) ? node.right : node.left;
      const names = flow.strings(other);
      if (ts.isIfStatement(node.parent) && names.length === 1) branches.set(node.parent.thenStatement, names);
      findsByName ||= nameOf(unwrap(other)) === 'name';
    } else if (ts.isCallExpression(node) && calledName(node) === 'get' && isName(node.arguments[0])) {
      for (const [fn, name] of entriesOfMap(model, receiverOf(node)))
        branches.set(fn, [...(branches.get(fn) ?? []), name]);
    } else if (ts.isElementAccessExpression(node) && isName(node.argumentExpression)) {
      for (const table of flow.values(node.expression)) {
        for (const property of table.kind === 'object' ? table.node.properties : []) {
          const name = nameOf(property);
          const entries = flow
            .values(valueOfProperty(property))
            .flatMap((value) =>
              value.kind === 'function' ? [value.node] : value.kind === 'object' ? findAll(value.node, isFunction) : [],
            );
          if (name !== undefined) for (const fn of entries) branches.set(fn, [...(branches.get(fn) ?? []), name]);
        }
      }
    }
  }

  for (const fn of findsByName ? reach : []) {
    const names = handler.isDispatcher && ts.isCallExpression(outermost(fn).parent) ? [] : nameBeside(model, fn);
    if (names.length === 1 && (!registered || registered.includes(names[0]!))) branches.set(fn, names);
  }
  return branches;
}

const choices = new WeakMap<FunctionNode, ts.Node[]>();

/** The code that could choose by a name. Many handlers reach the same function. */
function choicesIn(fn: FunctionNode): ts.Node[] {
  const isChoice = (node: ts.Node): boolean =>
    ts.isSwitchStatement(node) ||
    ts.isBinaryExpression(node) ||
    ts.isElementAccessExpression(node) ||
    (ts.isCallExpression(node) && calledName(node) === 'get');
  return getOrCreate(choices, fn, () => findAll(fn, isChoice));
}

/** The functions that are written out in `new Map([['add', () => {}]])`, each with its key. */
function entriesOfMap(model: Model, map: ts.Node | undefined): [ts.Node, string][] {
  return (map ? model.flow.values(map) : [])
    .flatMap((value) =>
      value.kind === 'external' && value.site && ts.isNewExpression(value.site)
        ? (value.site.arguments?.[0] ?? [])
        : [],
    )
    .flatMap((list) => (ts.isArrayLiteralExpression(list) ? list.elements.filter(ts.isArrayLiteralExpression) : []))
    .flatMap(({ elements: [key, fn] }): [ts.Node, string][] =>
      key && fn && ts.isStringLiteralLike(key) && isFunction(fn) ? [[fn, key.text]] : [],
    );
}

/** `'add'` for the function in `{ name: 'add', run() {} }` and in `define('add', () => {})`. */
function nameBeside(model: Model, fn: FunctionNode): string[] {
  const { parent } = outermost(fn);
  if (ts.isCallExpression(parent) && parent.arguments[0] && model.flow.callees(parent).length > 0)
    return model.flow.strings(parent.arguments[0]);
  const object = ts.isPropertyAssignment(parent) ? parent.parent : parent;
  const name = ts.isObjectLiteralExpression(object) ? propertyNamed(object, 'name') : undefined;
  return name ? model.flow.strings(valueOfProperty(name)) : [];
}
