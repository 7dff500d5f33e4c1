// Rewrites each spelling of an ask to a call of the `asks` support module.
import { code, copyOf, literalSpans } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { indentOf } from '../../src/edit/style.js';
import { type Ask, contextOf } from '../../src/model/asks/asks.js';
import { freeName } from '../../src/analysis/syntax/scope.js';
import {
  type FunctionNode,
  contains,
  enclosingFunction,
  isStatementList,
  pathOf,
  propertyNamed,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import type { Model } from '../../src/model/model.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

/** `isOwnHandler` says whether a function is replayed and only the SDK calls it, so that it can return a pause. */
export function rewriteAsk(model: Model, draft: Draft, ask: Ask, isOwnHandler: (fn: FunctionNode) => boolean): void {
  const { call, kind, spelling } = ask;
  const schema = spelling === 'method' ? undefined : ownSchemaOf(call);
  const declaration = returnableDeclaration(ask, isOwnHandler);
  const callee = draft.support(call, 'asks', declaration ? 'elicitOrPause' : kind);
  const asker = askerOf(model, ask);
  const isOptional = !ask.alias && ts.isOptionalChain(unwrap(call.expression));
  const guard = call.questionDotToken ? call.expression.getText() : isOptional ? receiverOf(call)!.getText() : '';
  const head = `${guard && `${guard} && `}${callee}(${asker}`;
  const parsing = schema ? `.then((answer) => ${copyOf(schema)}.parse(answer))` : '';
  if (guard || parsing) draft.wrap(call, guard && '(', parsing + (guard && ')'));

  const [first] = call.arguments;
  if (spelling === 'method') {
    const startsOnNewLine = first && /\n/.test(call.getSourceFile().text.slice(call.arguments.pos, first.getStart()));
    const comma = first ? (startsOnNewLine ? ',' : ', ') : '';
    const receiver = receiverInPlace(ask);
    if (receiver)
      draft.edit(pathOf(call), {
        start: call.getStart(),
        end: call.getStart(),
        text: `${callee}(`,
        rank: 1 + 1 / (call.getWidth() - 0.5),
      });
    draft.replaceRange(call, receiver?.end ?? call.getStart(), call.arguments.pos, receiver ? comma : head + comma);
  } else rewriteRequest(draft, call, head);
  if (declaration) returnPause(draft, declaration);
}

/** A receiver that becomes the first argument where it stands. */
function receiverInPlace({ call, spelling, alias }: Ask): ts.Node | undefined {
  const receiver = spelling === 'method' && !alias && !ts.isOptionalChain(call) ? receiverOf(call) : undefined;
  return receiver?.getStart() === call.getStart() && !ts.isParenthesizedExpression(receiver) ? receiver : undefined;
}

/** Whether the rewrite of an ask prints this part of it anew, so that no other edit can be made there. */
export function isReprinted(ask: Ask, node: ts.Node): boolean {
  const { call, spelling } = ask;
  if (spelling === 'converted' || !contains(call, node)) return false;
  if (contains(call.expression, node)) return !receiverInPlace(ask);
  return spelling !== 'method' && !contains(paramsOf(call) ?? call.expression, node);
}

function paramsOf(call: ts.CallExpression): ts.Node | undefined {
  const request = unwrap(call.arguments[0]!);
  if (!ts.isObjectLiteralExpression(request)) return request;
  const property = propertyNamed(request, 'params');
  return property && valueOfProperty(property);
}

function askerOf(model: Model, { call, spelling, alias }: Ask): string {
  const callee = call.expression.getText();
  if (alias && spelling === 'request') return `{ raw: { request: ${callee} } }`;
  if (alias) return callee === alias ? `{ ${alias} }` : `{ ${alias}: ${callee} }`;
  if (spelling === 'context') return contextOf(model, call)!.getText();
  const receiver = receiverOf(call)!;
  const text = (ts.isParenthesizedExpression(receiver) ? receiver.expression : receiver).getText();
  return spelling === 'request' ? `{ raw: ${text} }` : text;
}

function isSchema(argument: ts.Node): boolean {
  return !ts.isObjectLiteralExpression(unwrap(argument)) && /[Ss]chema\b|\bz\./.test(argument.getText());
}

/** A result schema other than the protocol's may check more, and gives the answer its type. */
function ownSchemaOf({ arguments: [, second] }: ts.CallExpression): ts.Node | undefined {
  const isOwn =
    second && isSchema(second) && !/(?:Elicit|CreateMessage|ListRoots)Result\w*Schema\b/.test(second.getText());
  if (!isOwn) return undefined;
  const isAdapted = ts.isCallExpression(second) && /^(?:mcpF|f)romZod\d$/.test(second.expression.getText());
  return isAdapted ? second.arguments[0] : unwrap(second);
}

/** `send({ method, params }, Schema?, options?)` keeps its params and its options. */
function rewriteRequest(draft: Draft, call: ts.CallExpression, head: string): void {
  const request = unwrap(call.arguments[0]!);
  const options = call.arguments.slice(1).find((argument) => !isSchema(argument));
  const tail = options ? `, ${copyOf(options)})` : ')';
  const params = paramsOf(call);
  if (!params) return draft.replace(call, `${head}${options ? ', undefined' : ''}${tail}`);
  draft.replaceRange(call, call.getStart(), params.getStart(), `${head}, `);
  draft.replaceRange(call, params.end, call.end, `${params === request ? '.params' : ''}${tail}`);
  outdent(draft, params, indentOf(params).length - indentOf(call).length);
}

function outdent(draft: Draft, node: ts.Node, width: number): void {
  if (width <= 0) return;
  const spans = literalSpans(node);
  for (const { index } of node.getText().matchAll(new RegExp(`\\n[ \\t]{${width}}`, 'g'))) {
    const start = node.getStart() + index + 1;
    if (!spans.some(([open, close]) => open < start && start < close))
      draft.edit(pathOf(node), { start, end: start + width, text: '' });
  }
}

/** `const answer = await ask(…)` in a handler, where a `return` would run no `finally` and break no declared type. */
export function returnableDeclaration(
  { call, kind, spelling }: Ask,
  isOwnHandler: (fn: FunctionNode) => boolean,
): ts.VariableDeclaration | undefined {
  if (kind !== 'elicit' || (spelling !== 'method' && ownSchemaOf(call))) return undefined;
  const fn = enclosingFunction(call);
  const declaration = ts.isAwaitExpression(call.parent) ? call.parent.parent : undefined;
  if (!fn || fn.type || !isOwnHandler(fn) || !declaration || !ts.isVariableDeclaration(declaration) || declaration.type)
    return undefined;
  const list = declaration.parent as ts.VariableDeclarationList;
  const isPlain =
    list.declarations.length === 1 && (list.flags & ts.NodeFlags.Const) !== 0 && isStatementList(list.parent.parent);
  const hasFinally = ts.findAncestor(call, (node) =>
    node === fn ? 'quit' : ts.isTryStatement(node) && node.finallyBlock !== undefined,
  );
  return isPlain && !hasFinally ? declaration : undefined;
}

function returnPause(draft: Draft, declaration: ts.VariableDeclaration): void {
  const { name } = declaration;
  const write = code(declaration);
  const isPause = draft.import(declaration, 'isInputRequiredResult', '@modelcontextprotocol/server');
  const answer = ts.isIdentifier(name) ? name.text : answerName(declaration);
  if (!ts.isIdentifier(name)) draft.replace(name, answer);
  draft.addAfter(
    declaration.parent.parent,
    write`
    if (${isPause}(${answer})) return ${answer};
    ${ts.isIdentifier(name) ? '' : write`const ${copyOf(name)} = ${answer};`}
  `,
  );
}

/** Two answers in one block need two names. */
function answerName(declaration: ts.VariableDeclaration): string {
  const block = declaration.parent.parent.parent as ts.Block;
  const patterns = block.statements.filter(
    (statement) => ts.isVariableStatement(statement) && /^const [{[][^]*= await/.test(statement.getText()),
  );
  const count = patterns.indexOf(declaration.parent.parent as ts.Statement);
  return freeName(declaration.getSourceFile(), count > 0 ? `answer_${count + 1}` : 'answer');
}
