// Without a cursor, a list call of SDK 2 fetches every page and gives up after 64. `request()` fetches one, as before.
import {
  calledName,
  enclosingFunction,
  isTypeScript,
  pathOf,
  receiverOf,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { quoted } from '../../src/edit/style.js';
import { isSdk } from '../../src/model/sdk.js';
import type { Migration } from './migration.js';
import { REVIEW } from './rules.js';

const LISTS = new Map([
  ['listTools', 'tools/list'],
  ['listPrompts', 'prompts/list'],
  ['listResources', 'resources/list'],
  ['listResourceTemplates', 'resources/templates/list'],
]);

export function keepOnePage(migration: Migration, call: ts.CallExpression): void {
  const { flow, draft, files } = migration;
  const name = calledName(call) ?? '';
  const method = LISTS.get(name);
  const callee = unwrap(call.expression);
  if (!method || migration.model.sources.isTest(pathOf(call)) || !isSdk(flow, receiverOf(call), /^Client\(\)$/)) return;
  const [params] = call.arguments;
  const showsPaging =
    (params !== undefined && params.getText() !== 'undefined') ||
    /cursor/i.test((enclosingFunction(call) ?? call.getSourceFile()).getText());
  // `callTool` checks a result against the output schema that only `listTools` remembers.
  if (name === 'listTools' && !showsPaging && files.some(({ text }) => text.includes('.callTool('))) return;

  const isDoubled = files.some(
    ({ fileName, text }) =>
      migration.model.sources.isTest(fileName) && new RegExp(`\\b${name}['"]?\\s*[:=)]`).test(text),
  );
  if (
    isDoubled ||
    flow.callees(call).length > 0 ||
    !ts.isPropertyAccessExpression(callee) ||
    call.arguments.some(ts.isSpreadElement)
  ) {
    if (showsPaging) migration.reports.push(REVIEW.at(call, 'allPages', name, method));
    return;
  }
  migration.replace(callee.name, 'request');
  const head = `{ method: ${quoted(call, method)}`;
  if (!params) draft.replaceRange(call, call.arguments.pos, call.arguments.pos, `${head} }`);
  else if (params.getText() === 'undefined') migration.replace(params, `${head} }`);
  // The type of request() takes neither `undefined` nor an interface.
  else if (isTypeScript(call) && !ts.isObjectLiteralExpression(params))
    draft.wrap(params, `${head}, params: { ...`, ' } }');
  else draft.wrap(params, `${head}, ${params.getText() === 'params' ? '' : 'params: '}`, ' }');
}
