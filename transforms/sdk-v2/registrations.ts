// `tool()`, `prompt()` and `resource()` become `register…()`, with one configuration object.
import { startWithComments } from '../../src/edit/draft.js';
import { indentOf, lineStart, startsLine } from '../../src/edit/style.js';
import { MCP_SERVER, isSdk } from '../../src/model/sdk.js';
import { calledName, isAccess, pathOf, receiverOf, unwrap } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import type { Migration } from './migration.js';
import { configKeys } from './overloads.js';
import { untraced } from './rules.js';
import { adaptConfig, schemaWrapper } from './schemas.js';

export const REGISTER_NAMES = new Map([
  ['tool', 'registerTool'],
  ['prompt', 'registerPrompt'],
  ['resource', 'registerResource'],
]);

export function moveRegistration(migration: Migration, call: ts.CallExpression): void {
  const name = calledName(call) ?? '';
  if (!/^(?:tool|prompt|resource|registerTool|registerPrompt)$/.test(name)) return;
  if (!isSdk(migration.flow, receiverOf(call), MCP_SERVER)) return;
  const args = call.arguments;
  if (name.startsWith('register')) return args[1] && adaptConfig(migration, args[1]);

  const middle = args.slice(1, -1);
  const keys = name === 'resource' ? [] : configKeys(migration, name, middle, args.at(-1));
  if (!keys || args.some(ts.isSpreadElement)) {
    return migration.report(
      call.expression,
      untraced(`It is not clear what the arguments of this ${name}() are.`, `Call ${REGISTER_NAMES.get(name)}() here.`),
    );
  }
  const callee = unwrap(call.expression);
  if (isAccess(callee) && ts.isPropertyAccessExpression(callee))
    migration.replace(callee.name, REGISTER_NAMES.get(name)!);
  if (args.length === (name === 'resource' ? 3 : 2)) {
    const last = args.at(-2)!;
    migration.draft.replaceRange(last, last.end, last.end, startsLine(args.at(-1)!) ? ',\n{}' : ', {}');
  } else if (name !== 'resource') gather(migration, middle, keys);
}

/** The arguments stay where they are, with their comments, and braces grow around them. */
function gather(migration: Migration, middle: ts.Expression[], keys: string[]): void {
  const [first, last] = [middle[0]!, middle.at(-1)!];
  const { text } = first.getSourceFile();
  const insert = (at: number, added: string, rank: number): void =>
    migration.draft.edit(pathOf(first), { start: at, end: at, text: added, rank });
  middle.forEach((argument, index) => {
    const key = keys[index]!;
    const wrapper = key.endsWith('Schema') ? schemaWrapper(migration, argument, true) : undefined;
    if (wrapper) migration.draft.wrap(argument, `${wrapper}(`, ')');
    if (wrapper || argument.getText() !== key) insert(argument.getStart(), `${key}: `, 0.9);
  });

  const hasOwnLines = startsLine(first) && startsLine((first.parent as ts.CallExpression).arguments.at(-1)!);
  if (!hasOwnLines || (middle.length === 1 && !first.getText().includes('\n') && first.getWidth() < 60)) {
    insert(first.getStart(), '{ ', 0.8);
    return insert(last.end, ' }', 0);
  }
  const margin = indentOf(first);
  const comma = last.end + text.slice(last.end).search(/,/) + 1;
  insert(lineStart(text, startWithComments(first)), `${margin}{\n`, 0);
  migration.draft.indent(middle);
  insert(ts.getTrailingCommentRanges(text, comma)?.at(-1)?.end ?? comma, `\n${margin}},`, 0);
}
