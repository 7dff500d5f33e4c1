// A mock without a factory covered one module of SDK 1. It would now cover the whole package, and lack `tool()`.
import { loadTestDouble, takesAsyncFactory } from '../../src/edit/lazy-support.js';
import { quoted } from '../../src/edit/style.js';
import type { Mock } from '../../src/model/mocks.js';
import { calledName, receiverOf } from '../../src/analysis/syntax/syntax.js';
import type { Migration } from './migration.js';
import { REGISTER_NAMES } from './registrations.js';
import { sdkModuleOf } from './symbols.js';

const CLASSES: [RegExp, string][] = [
  [/^server\/mcp$/, 'McpServer'],
  [/^server(?:\/index)?$/, 'Server'],
  [/^client(?:\/index)?$/, 'Client'],
];

/** Narrows the mocks of one package to their classes, if that matters to the test. False where that is not possible. */
export function narrowAutomaticMock(migration: Migration, mocks: Mock[], home: string): boolean {
  const { model, draft, files } = migration;
  const { call } = mocks[0]!;
  const runner = receiverOf(call)!.getText();
  const names = mocks.map(
    ({ specifier }) => CLASSES.find(([module]) => module.test(sdkModuleOf(specifier.text)!))?.[1],
  );
  const isPlain =
    mocks.every((mock) => mock.call.arguments.length === 1) && /^(?:mock|doMock)$/.test(calledName(call)!);
  if (!isPlain || runner === 'mock' || names.includes(undefined)) return false;

  const { text } = call.getSourceFile();
  const read = [...REGISTER_NAMES.keys()].filter(
    (method) => names.includes('McpServer') && new RegExp(`\\.${method}\\b`).test(text),
  );
  if (read.length === 0 && !files.some((file) => /\bMcpError\b/.test(file.text))) return true;
  const isAsync = takesAsyncFactory(call);
  const actual = `${isAsync ? `await ${runner}.importActual` : 'jest.requireActual'}(${quoted(call, home)})`;
  const lists = [[...new Set(names as string[])], ...(read.length > 0 ? [read] : [])].map(
    (list) => `[${list.map((each) => quoted(call, each)).join(', ')}]`,
  );
  const mocked = `${loadTestDouble(model, draft, call, 'mockClasses')}(${actual}, ${runner}.fn, ${lists.join(', ')})`;
  draft.wrap(call.arguments[0]!, '', `, ${isAsync ? 'async ' : ''}() => ${mocked}`);
  return true;
}
