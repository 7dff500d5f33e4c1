// A test that mocks the stdio module knows no `serveStdio`. It gains one that connects as the old code did.
import type { Draft } from '../../src/edit/draft.js';
import { quoted } from '../../src/edit/style.js';
import { supportHome, supportSpecifier } from '../../src/edit/support-files.js';
import { type Mock, mockAt } from '../../src/model/mocks.js';
import type { Model } from '../../src/model/model.js';
import { calledName, findAll, hasModifier, isTypeScript, pathOf, receiverOf } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { STDIO } from './stdio.js';

export function extendStdioMocks(model: Model, draft: Draft, folder: string): void {
  const files = [...model.flowWithTests.files].filter(
    ({ fileName, text }) =>
      text.includes(STDIO) && !/serveStdio|mockStdio/i.test(text) && model.tree.packageOf(fileName).folder === folder,
  );
  for (const specifier of files.flatMap((file) => findAll(file, ts.isStringLiteralLike))) {
    const mock = specifier.text === STDIO && mockAt(specifier);
    if (mock && !/unmock|dontMock/i.test(calledName(mock.call)!)) extend(model, draft, mock);
  }
}

function extend(model: Model, draft: Draft, { call, factory, exports }: Mock): void {
  const runner = receiverOf(call)!.getText();
  const isSync = runner === 'jest' && calledName(call) !== 'unstable_mockModule';
  // The runner lifts a mock above the file's imports, so the factory loads the support module itself.
  const load = (name: string): string => {
    draft.support(call, 'test-doubles', name);
    const path = pathOf(call);
    const from = quoted(call, supportSpecifier(supportHome(model, path), path, 'test-doubles'));
    return `${isSync ? `jest.requireActual${isTypeScript(call) ? '<any>' : ''}(${from})` : `(await import(${from}))`}.${name}`;
  };
  if (factory && exports) {
    if (!isSync && !hasModifier(factory, ts.SyntaxKind.AsyncKeyword)) draft.wrap(factory, 'async ', '');
    if (ts.isParenthesizedExpression(exports.parent)) draft.wrap(exports.parent, load('withServeStdio'), '');
    else draft.wrap(exports, `${load('withServeStdio')}(`, ')');
  } else if (call.arguments.length === 1) {
    draft.wrap(call.arguments[0]!, '', `, ${isSync ? '' : 'async '}() => ${load('mockStdio')}(${runner}.fn)`);
  }
}
