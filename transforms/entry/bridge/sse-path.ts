// The path of the route that opens an HTTP+SSE stream.
import { calledName, enclosingFunction, findAll } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { PRIVATE_SEGMENT } from '../../../src/model/entries/paths.js';
import type { Model } from '../../../src/model/model.js';

/** Its last run of fixed segments. The bridge keeps what a client puts before and after `/mcp`. */
export function ssePathOf(model: Model, transport: ts.Node): string | undefined {
  const path = pathAround(model, transport, new Set());
  return path && (path.split(PRIVATE_SEGMENT).findLast(Boolean) ?? '/').replace(/(?<=.)\/$/, '');
}

function pathAround(model: Model, node: ts.Node, seen: Set<ts.Node>): string | undefined {
  const pathIn = (each: ts.Node | undefined): string | undefined =>
    each && model.flow.strings(each).find((text) => text.startsWith('/'));
  for (let [inner, outer] = [node, node.parent]; outer; [inner, outer] = [outer, outer.parent]) {
    const compared = ts.isIfStatement(outer) && inner === outer.thenStatement ? operandsOf(outer.expression) : [];
    const found =
      ts.isCallExpression(outer) && isMount(outer)
        ? [outer.arguments[0]]
        : ts.isCaseClause(outer)
          ? [outer.expression]
          : compared;
    const path = found.map(pathIn).find(Boolean);
    if (path) return path;
  }
  const fn = enclosingFunction(node);
  if (!fn || seen.has(fn)) return undefined;
  seen.add(fn);
  const mounts = model
    .callsNamed(/^(?:get|all|use)$/)
    .filter(ts.isCallExpression)
    .filter((call) => isMount(call) && model.flow.functions(call.arguments.at(-1)!).includes(fn));
  return [...mounts.map((call) => call.arguments[0]!), ...model.flow.callersOf(fn)]
    .map((each) => pathAround(model, each, seen))
    .find(Boolean);
}

function isMount(call: ts.CallExpression): boolean {
  return /^(?:get|all|use)$/.test(calledName(call) ?? '') && call.arguments.length > 1;
}

function operandsOf(test: ts.Expression): ts.Node[] {
  return [
    ...findAll(test, ts.isBinaryExpression).flatMap(({ left, right, operatorToken }) =>
      /^===?$/.test(operatorToken.getText()) ? [left, right] : [],
    ),
    ...findAll(test, ts.isCallExpression).flatMap((call) => (calledName(call) === 'startsWith' ? call.arguments : [])),
  ];
}
