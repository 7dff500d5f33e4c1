// Which tools of a hand-rolled server reach some code.
import { reachOf, reachesAround } from '../reach.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Model } from '../model.js';
import { propertyNamed, valueOfProperty } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { branchesIn, codeOf, constantOf } from './branches.js';
import { type Endpoint, bodyOf } from './servers.js';

interface Part {
  name: string;
  body: ts.Node[];
  reach: ReadonlySet<ts.Node>;
}

/** `all` where that cannot be told, or where code that every call runs is among the targets. */
export function toolsReaching(model: Model, endpoint: Endpoint, targets: Set<ts.Node>): string[] | 'all' {
  const roots = bodyOf(endpoint, /^tools\/call$/);
  const parts = getOrCreate(
    model.memo(partsByTool, () => new Map<Endpoint, Part[]>()),
    endpoint,
    () => partsByTool(model, codeOf(model, roots)).map((part) => ({ ...part, reach: reachOf(model, part.body) })),
  );
  if (reachesAround(model, roots, targets, new Set(parts.flatMap(({ body }) => body)))) return 'all';
  const reaching = parts.filter(({ body, reach }) =>
    [...targets].some((target) => ts.findAncestor(target, (node) => body.includes(node) || reach.has(node))),
  );
  return [...new Set(reaching.map(({ name }) => name))];
}

/** The cases, `if` branches and table entries that run for one tool alone. */
function partsByTool(model: Model, code: Set<ts.Node>): { name: string; body: ts.Node[] }[] {
  const isName = (node: ts.Node): boolean => /(?:^|params\W*\.)(?:name|tool_?name|tool)$/i.test(node.getText());
  const keyed = [...code].flatMap((node) => {
    if (ts.isElementAccessExpression(node)) return isName(node.argumentExpression) ? [node.expression] : [];
    return ts.isCallExpression(node) &&
      ts.isPropertyAccessExpression(node.expression) &&
      /^(?:get|find)$/.test(node.expression.name.text) &&
      /name/i.test(node.arguments[0]?.getText() ?? '')
      ? [node.expression.expression]
      : [];
  });
  const tables = keyed
    .flatMap((table) => model.flow.values(table))
    .flatMap((value) => (value.kind === 'object' ? [value.node as ts.Node] : []));
  const branches = [...model.flow.files]
    .flatMap((file) => branchesIn(model, file))
    .filter(({ node, subject }) =>
      subject ? code.has(node) && isName(subject) && !isOneOfSeveralTests(node) : tables.includes(node.parent),
    );
  const records = keyed
    .flatMap((table) => model.flow.members(table, undefined))
    .flatMap((item) => {
      const property = item.kind === 'object' ? propertyNamed(item.node, 'name') : undefined;
      const name = property && constantOf(model, valueOfProperty(property));
      if (name === undefined || item.kind !== 'object') return [];
      return [
        { name, body: item.node.properties.flatMap((each): ts.Node[] => model.flow.functions(valueOfProperty(each))) },
      ];
    });
  return [...branches, ...records];
}

/** In `name === 'a' || isAdmin`, other tools run the branch too. So may a case that `default` falls into. */
function isOneOfSeveralTests(node: ts.Node): boolean {
  if (ts.isCaseClause(node))
    return node.parent.clauses.slice(0, node.parent.clauses.indexOf(node)).some(ts.isDefaultClause);
  let test = node;
  while (ts.isBinaryExpression(test.parent) || ts.isParenthesizedExpression(test.parent)) test = test.parent;
  return (
    test
      .getText()
      .split('||')
      .some((part) => !/name\s*[!=]==?/i.test(part)) && test !== node
  );
}
