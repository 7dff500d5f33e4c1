// A test that mocks the stdio module knows no `serveStdio`. It gains one that connects as the old code did.
import type { Draft } from '../../src/edit/draft.js';
import { loadTestDouble, takesAsyncFactory } from '../../src/edit/lazy-support.js';
import type { Report } from '../../src/edit/report.js';
import { type Mock, mockAt } from '../../src/model/mocks.js';
import type { Model } from '../../src/model/model.js';
import { calledName, findAll, hasModifier, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { REVIEW } from '../sdk-v2/rules.js';
import { STDIO } from './stdio.js';

const FAILED_CONNECT = /connect\)?\.mockRejectedValue(?:Once)?$/i;

export function extendStdioMocks(model: Model, draft: Draft, folder: string): Report[] {
  const files = [...model.flowWithTests.files].filter(
    ({ fileName, text }) =>
      text.includes(STDIO) && !/serveStdio|mockStdio/i.test(text) && model.tree.packageOf(fileName).folder === folder,
  );
  for (const specifier of files.flatMap((file) => findAll(file, ts.isStringLiteralLike))) {
    const mock = specifier.text === STDIO && mockAt(specifier);
    if (mock && !/unmock|dontMock/i.test(calledName(mock.call)!)) extend(model, draft, mock);
  }
  return files
    .flatMap((file) => findAll(file, ts.isCallExpression))
    .filter(({ expression }) => FAILED_CONNECT.test(expression.getText()))
    .map((call) => REVIEW.at(call, 'failedConnect'));
}

function extend(model: Model, draft: Draft, { call, factory, exports }: Mock): void {
  const runner = receiverOf(call)!.getText();
  const isSync = !takesAsyncFactory(call);
  const load = (name: string): string => loadTestDouble(model, draft, call, name);
  if (factory && exports) {
    if (!isSync && !hasModifier(factory, ts.SyntaxKind.AsyncKeyword)) draft.wrap(factory, 'async ', '');
    if (ts.isParenthesizedExpression(exports.parent)) draft.wrap(exports.parent, load('withServeStdio'), '');
    else draft.wrap(exports, `${load('withServeStdio')}(`, ')');
  } else if (call.arguments.length === 1) {
    draft.wrap(call.arguments[0]!, '', `, ${isSync ? '' : 'async '}() => ${load('mockStdio')}(${runner}.fn)`);
  }
}
