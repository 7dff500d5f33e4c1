// `tool()`, `prompt()` and `resource()` become `register…()`, with one configuration object.
import { startWithComments } from '../../src/edit/draft.js';
import { indentOf, lineStart, quoted, startsLine } from '../../src/edit/style.js';
import type { Flow } from '../../src/analysis/flow/flow.js';
import { MCP_SERVER, isSdk } from '../../src/model/sdk.js';
import { type Access, calledName, isFunction, pathOf, receiverOf, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { REGISTERED } from './assumptions.js';
import type { Migration } from './migration.js';
import { configKeys } from './overloads.js';
import { UNTRACED } from './rules.js';
import { adaptConfig, wrapShape } from './schemas.js';

export const REGISTER_NAMES = new Map([
  ['tool', 'registerTool'],
  ['prompt', 'registerPrompt'],
  ['resource', 'registerResource'],
]);

export function moveRegistration(migration: Migration, call: ts.CallExpression): void {
  const { flow } = migration;
  const name = calledName(call) ?? '';
  const args = call.arguments;
  if (name === 'update' && args[0] && isSdk(flow, receiverOf(call), REGISTERED))
    return adaptConfig(migration, args[0], undefined, isSdk(flow, receiverOf(call), /rompt\(\)$/));
  if (!/^(?:tool|prompt|resource|registerTool|registerPrompt)$/.test(name)) return;
  if (!isSdk(flow, receiverOf(call), MCP_SERVER) || isOwnMethod(flow, call, name)) return;
  if (name.startsWith('register'))
    return args[1] && !ts.isSpreadElement(args[1])
      ? adaptConfig(migration, args[1], args.at(-1), name === 'registerPrompt')
      : undefined;

  const register = REGISTER_NAMES.get(name)!;
  const callee = unwrap(call.expression) as Access;
  if (args.length < 2 || args.some(ts.isSpreadElement))
    return migration.report(callee, UNTRACED, 'spreadArguments', name, register);
  const isHidden = isOwnMethod(flow, call, register);
  if (isHidden && isInSubclassOfSdk(flow, callee.expression)) migration.replace(callee.expression, 'super');
  else if (isHidden) return migration.report(callee, UNTRACED, 'nameClash', name, register);
  if (ts.isPropertyAccessExpression(callee)) migration.replace(callee.name, register);
  else migration.replace(callee.argumentExpression, quoted(callee, register));
  if (call.typeArguments) {
    migration.draft.replaceRange(call, call.typeArguments.pos - 1, args.pos - 1, '');
    call.typeArguments.forEach((type) => migration.forget(type));
  }

  const middle = args.slice(1, -1);
  if (args.length === (name === 'resource' ? 3 : 2)) {
    const callback = args.at(-1)!;
    const start = startsLine(callback) ? startWithComments(callback) : callback.getStart();
    migration.draft.replaceRange(callback, start, start, startsLine(callback) ? '{},\n' : '{}, ');
  } else if (name !== 'resource') {
    const keys = configKeys(flow, name, middle, args.at(-1)!);
    if (keys) gather(migration, middle, keys, args.at(-1)!);
    else sortAtRunTime(migration, name, middle);
  }
}

/** Whether a subclass of the project's own answers the call. A test double does not count. */
function isOwnMethod(flow: Flow, call: ts.CallExpression, name: string): boolean {
  return flow
    .members(receiverOf(call)!, name)
    .some(
      (value) =>
        value.kind === 'function' &&
        ts.isClassLike(value.node.parent) &&
        value.node.parent.heritageClauses !== undefined &&
        !flow.program.sources.isTest(pathOf(value.node)),
    );
}

/** `this`, in a class that extends the SDK's own. */
function isInSubclassOfSdk(flow: Flow, receiver: ts.Node): boolean {
  const member = ts.findAncestor(receiver, (node) => isFunction(node) && !ts.isArrowFunction(node));
  const base = member && ts.isClassLike(member.parent) && member.parent.heritageClauses?.[0]?.types[0]?.expression;
  return receiver.kind === ts.SyntaxKind.ThisKeyword && Boolean(base) && isSdk(flow, base || undefined, /^McpServer$/);
}

function sortAtRunTime({ draft, zod }: Migration, method: string, middle: ts.Expression[]): void {
  const [first, last] = [middle[0]!, middle.at(-1)!];
  const calls = [draft.support(first, 'overloads', `${method}Config`)];
  if (zod.needsAdapter) calls.unshift(draft.support(first, 'zod3', 'withZod3'));
  else if (method === 'prompt') calls.unshift(draft.support(first, 'zod4', 'withShapes'));
  if (method === 'prompt') calls.unshift(draft.support(first, 'prompt-arguments', 'withPromptArguments'));
  draft.edit(pathOf(first), { start: first.getStart(), end: first.getStart(), text: `${calls.join('(')}(` });
  draft.edit(pathOf(last), { start: last.end, end: last.end, text: ')'.repeat(calls.length) });
}

/** The arguments stay where they are, with their comments, and braces grow around them. */
function gather(migration: Migration, middle: ts.Expression[], keys: string[], callback: ts.Expression): void {
  const [first, last] = [middle[0]!, middle.at(-1)!];
  const { text } = first.getSourceFile();
  const insert = (at: number, added: string, rank: number): void =>
    migration.draft.edit(pathOf(first), { start: at, end: at, text: added, rank });
  middle.forEach((argument, index) => {
    const key = keys[index]!;
    const isWrapped = key.endsWith('Schema') && wrapShape(migration, argument, key, callback);
    if (isWrapped || argument.getText() !== key) insert(argument.getStart(), `${key}: `, 0.9);
  });

  const hasOwnLines = startsLine(first) && startsLine(callback);
  if (!hasOwnLines || (middle.length === 1 && !first.getText().includes('\n') && first.getWidth() < 60)) {
    insert(first.getStart(), '{ ', 0.8);
    return insert(last.end, ' }', 0);
  }
  const margin = indentOf(first);
  const comma = callback.pos;
  insert(lineStart(text, startWithComments(first)), `${margin}{\n`, 0);
  migration.draft.indent(middle);
  insert(ts.getTrailingCommentRanges(text, comma)?.at(-1)?.end ?? comma, `\n${margin}},`, 0);
}
