// The row of one call: what a comment there declares, and what its own statement or HTTP method says.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Flow } from '../flow/flow.js';
import { bindingOf } from '../syntax/scope.js';
import { type Invocation, calledName, nameOf, receiverOf, unwrap, valueOfProperty } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type Operand, type Row, parseRow } from './row.js';

export type Call = Invocation | ts.TaggedTemplateExpression;

export function isCall(node: ts.Node): node is Call {
  return ts.isCallOrNewExpression(node) || ts.isTaggedTemplateExpression(node);
}

export function calleeOf(call: Call): ts.Expression {
  return ts.isTaggedTemplateExpression(call) ? call.tag : call.expression;
}

export function argumentsIn(call: Call): readonly ts.Expression[] {
  if (!ts.isTaggedTemplateExpression(call)) return call.arguments ?? [];
  const { template } = call;
  return ts.isTemplateExpression(template) ? template.templateSpans.map(({ expression }) => expression) : [];
}

/** The expressions that some operands stand for. A spread argument may be any from its position on. */
export function operandsOf(call: Call, operands: readonly Operand[]): ts.Expression[] {
  const callee = unwrap(calleeOf(call));
  const hasReceiver =
    !ts.isNewExpression(call) && (ts.isPropertyAccessExpression(callee) || ts.isElementAccessExpression(callee));
  const receiver = hasReceiver ? [callee.expression] : [];
  const args = argumentsIn(call);
  const spread = args.findIndex(ts.isSpreadElement);
  const chosen = operands.flatMap((operand) => {
    if (typeof operand === 'number')
      return spread >= 0 && spread <= operand ? args.slice(spread) : (args[operand] ?? []);
    const rest = args.slice(spread === 0 ? 0 : 1);
    return { this: receiver, rest, arguments: args, all: [...receiver, ...args] }[operand];
  });
  return [...new Set(chosen)];
}

const DECLARES = /\bmcp-stateless:([^\n]*?)(?:\s--\s.*?)?\s*(?:\*\/)?$/;
const declaring = new WeakMap<ts.SourceFile, boolean>();

/**
 * The row in a comment such as `// mcp-stateless: reads`. It is for the library calls in the expression or statement
 * that it precedes, without those in their arguments or in nested blocks. Its result is plain data unless it says otherwise.
 */
export function declaredRow(call: Call): Row | undefined {
  const file = call.getSourceFile();
  const { text } = file;
  if (!getOrCreate(declaring, file, () => text.includes('mcp-stateless:'))) return undefined;
  for (let node: ts.Node = call; !ts.isSourceFile(node) && !ts.isFunctionLike(node); node = node.parent) {
    const comments = [ts.getTrailingCommentRanges, ts.getLeadingCommentRanges].flatMap(
      (at) => at(text, node.pos) ?? [],
    );
    for (const { pos, end, kind } of comments) {
      const endsLineBefore =
        kind === ts.SyntaxKind.SingleLineCommentTrivia && node.pos > 0 && !text.slice(node.pos, pos).includes('\n');
      const words = endsLineBefore ? undefined : DECLARES.exec(text.slice(pos, end))?.[1];
      const row = words?.trim() ? parseRow(`returns(data) ${words}`) : undefined;
      if (row) return row;
    }
    if (ts.isStatement(node) || (isCall(node.parent) && calleeOf(node.parent) !== node)) break;
  }
  return undefined;
}

/** Settles a row that depends on the call. */
export function rowAt(flow: Flow, call: Call, row: Row, path: string): Row {
  // Only with the option `stream` does it keep bytes for the next call.
  if (path === 'TextDecoder().decode' && operandsOf(call, [1]).length === 0) return { ...row, changes: [] };
  if (row.dependsOn === 'clock') return argumentsIn(call).length > 0 ? { ...row, outside: 'none' } : row;
  if (row.dependsOn === 'http')
    return argumentsIn(call).every((each, index) => onlyGets(flow, each, index === 0))
      ? { ...row, outside: 'reads' }
      : row;
  if (row.dependsOn !== 'sql') return row;
  const statements = statementsOf(flow, /(?:prepare|query)\(\)/.test(path) ? preparationOf(call) : call);
  return statements.length > 0 && statements.every(onlySelects) ? { ...row, outside: 'reads', changes: [] } : row;
}

function onlyGets(flow: Flow, argument: ts.Node, mayBeUrl: boolean, seen = new Set<ts.Node>()): boolean {
  const { values, unknowns } = flow.trace(argument);
  const isRead = (method: ts.Node): boolean => {
    const strings = flow.traceStrings(method);
    return strings.unknowns.length === 0 && strings.values.every((each) => /^(?:get|head)$/i.test(each));
  };
  return (
    unknowns.length === 0 &&
    values.every((value) => {
      if (value.kind === 'string' || value.kind === 'primitive') return true;
      if (value.kind === 'data') return mayBeUrl;
      if (value.kind === 'external') return mayBeUrl && value.module === 'global' && !value.path.startsWith('Request');
      if (value.kind !== 'object') return false;
      if (seen.has(value.node)) return true;
      seen.add(value.node);
      return (
        flow.members(argument, 'method').every((each) => each.kind === 'string' && isRead(each.node)) &&
        value.node.properties.every((property) =>
          ts.isSpreadAssignment(property)
            ? onlyGets(flow, property.expression, false, seen)
            : (nameOf(property) ?? 'method') !== 'method' || isRead(valueOfProperty(property)),
        )
      );
    })
  );
}

/** The `prepare(…)` whose statement a call runs. */
export function preparationOf(call: Call): Call | undefined {
  const receiver = ts.isCallExpression(call) ? receiverOf(call) : undefined;
  const declaration = receiver && bindingOf(unwrap(receiver))?.declaration;
  const isConstant =
    declaration && ts.isVariableDeclaration(declaration) && declaration.parent.flags & ts.NodeFlags.Const;
  const source = isConstant ? declaration.initializer : receiver;
  return source && ts.isCallExpression(source) && /^(?:prepare|query)$/.test(calledName(source) ?? '')
    ? source
    : undefined;
}

/** None if the text is not known. A tag's values are parameters, while a plain template's could be any SQL. */
function statementsOf(flow: Flow, call: Call | undefined): readonly string[] {
  if (call && ts.isTaggedTemplateExpression(call))
    return [
      call.template
        .getText()
        .slice(1, -1)
        .replace(/\$\{[^}]*\}/g, '?'),
    ];
  const text = call?.arguments?.[0];
  const answer = text && flow.traceStrings(text);
  return answer?.unknowns.length === 0 ? answer.values : [];
}

const HARMLESS_BEFORE_BRACKET =
  /^(?:select|from|where|in|and|or|not|on|as|join|exists|any|using|over|filter|count|sum|avg|min|max|coalesce|nullif|cast|lower|upper|length|round|abs|now|date|date_trunc|concat|trim|substr|substring|row_number|array_agg|json_agg|string_agg|group_concat)$/i;

/** One `select` that takes no lock and calls only SQL's own functions. */
function onlySelects(statement: string): boolean {
  const text = statement.replace(/'[^']*'/g, "''");
  return (
    /^\s*select\b[^;]*;?\s*$/i.test(text) &&
    !/\b(?:into|for\s+(?:update|share|no\s+key|key)|nextval|next\s+value)\b/i.test(text) &&
    [...text.matchAll(/([\w"]+)\s*\(/g)].every(([, name = '']) => HARMLESS_BEFORE_BRACKET.test(name))
  );
}
