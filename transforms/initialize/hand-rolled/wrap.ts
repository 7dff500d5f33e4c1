// Declares an endpoint, and passes an entry point's handler through it.
import { code } from '../../../src/edit/code.js';
import type { Draft } from '../../../src/edit/draft.js';
import { newName } from '../../../src/edit/new-name.js';
import { handlersThatKnowMcp, wrapHandlers } from '../../../src/edit/endpoint.js';
import { importsOf } from '../../../src/edit/imports.js';
import { type Entry, type Wrapper, isStdio } from '../../../src/model/hand-rolled/entries.js';
import type { Model } from '../../../src/model/model.js';
import { freeName } from '../../../src/analysis/syntax/scope.js';
import { findOwn, isFunction, pathOf } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';

const MODULES: Record<Wrapper, string> = {
  onLine: 'jsonrpc-stdio',
  onData: 'jsonrpc-stdio',
  forEachInput: 'jsonrpc-stdio',
  nodeRoute: 'jsonrpc-node',
  fastifyRoute: 'jsonrpc-fastify',
  honoRoute: 'jsonrpc-fetch',
  fetchRoute: 'jsonrpc-fetch',
};

export function endpointNames(entries: Entry[]): Map<Entry, string> {
  const names = new Map<Entry, string>();
  for (const entry of entries) {
    const neighbours = entries.filter(({ node }) => pathOf(node) === pathOf(entry.node));
    const isMixed = neighbours.some(({ wrapper }) => isStdio(wrapper) !== isStdio(entry.wrapper));
    const wanted = isMixed ? (isStdio(entry.wrapper) ? 'mcpStdio' : 'mcpHttp') : 'mcp';
    names.set(entry, newName(entry.node.getSourceFile(), entry.node, wanted));
  }
  return names;
}

/** The jumps in a loop's body that concern the loop itself. */
function jumpsOf(loop: ts.ForOfStatement): ts.Node[] {
  return findOwn(loop.statement, (node) => {
    if (!ts.isBreakOrContinueStatement(node)) return ts.isReturnStatement(node) || ts.isYieldExpression(node);
    const isTarget = (each: ts.Node): boolean =>
      ts.isIterationStatement(each, false) || (ts.isBreakStatement(node) && ts.isSwitchStatement(each));
    return node.label !== undefined || ts.findAncestor(node, isTarget) === loop;
  }).filter((node) => !ts.findAncestor(node, (each) => (each === loop ? 'quit' : isFunction(each))));
}

/** A loop's body becomes a function, which can skip an item or end the loop, but cannot jump further. */
export function canAttach({ node }: Entry): boolean {
  if (!ts.isForOfStatement(node)) return true;
  const isPlain = ts.isVariableDeclarationList(node.initializer) && !ts.isLabeledStatement(node.parent);
  const isLast = isFunction(node.parent.parent ?? node) && (node.parent as ts.Block).statements.at(-1) === node;
  const isNear = (jump: ts.Node): boolean =>
    ts.isReturnStatement(jump) ? isLast && !jump.expression : ts.isBreakOrContinueStatement(jump) && !jump.label;
  return isPlain && jumpsOf(node).every(isNear);
}

export function attachEndpoint(model: Model, draft: Draft, entry: Entry, name: string, options: string[]): void {
  const { node, wrapper } = entry;
  const create = draft.support(node, 'jsonrpc', 'createEndpoint');
  const line = code(node)`const ${name} = ${create}(${options.length > 0 ? `{ ${options.join(', ')} }` : ''});`;
  // Above everything that runs, since a hoisted function may set the handler before the lines below it have run.
  const file = node.getSourceFile();
  const imports = importsOf(file).map(({ statement }) => statement);
  const isPreamble = (each: ts.Statement): boolean =>
    imports.includes(each) || (ts.isExpressionStatement(each) && ts.isStringLiteral(each.expression));
  const last = file.statements[file.statements.findIndex((each) => !isPreamble(each)) - 1];
  const isCrowded =
    last && !/\n\s*\n/.test(file.text.slice(last.end, file.statements[file.statements.indexOf(last) + 1]!.getStart()));
  if (last) draft.addAfter(last, `\n${line}${isCrowded ? '\n' : ''}`);
  else draft.addBefore(file.statements[0]!, `${line}\n`);

  const callee = draft.support(node, MODULES[wrapper], wrapper);
  if (ts.isForOfStatement(node)) return rewriteLoop(draft, node, `${callee}(${name}, `);
  wrapHandlers(draft, handlersThatKnowMcp(model, entry), `${callee}(${name}, `);
}

function rewriteLoop(draft: Draft, loop: ts.ForOfStatement, opening: string): void {
  const item = (loop.initializer as ts.VariableDeclarationList).declarations[0]!.name.getText();
  const isBlock = ts.isBlock(loop.statement);
  const stop = freeName(loop.getSourceFile(), 'stop');
  const parameters = jumpsOf(loop).every(ts.isContinueStatement) ? item : `${item}, ${stop}`;
  draft.replaceRange(loop, loop.getStart(), loop.expression.getStart(), `await ${opening}`);
  draft.replaceRange(
    loop,
    loop.expression.end,
    loop.statement.getStart(),
    `, async (${parameters}) => ${isBlock ? '' : '{ '}`,
  );
  for (const jump of jumpsOf(loop))
    draft.replace(jump.getFirstToken()!, ts.isContinueStatement(jump) ? 'return' : `return ${stop}()`);
  draft.replaceRange(loop, loop.end, loop.end, (isBlock ? '' : ' }') + code(loop)`);`);
}
