// A test runner lifts a mock above the file's imports, so the mock's factory must load support code itself.
import { calledName, isTypeScript, pathOf, receiverOf } from '../analysis/syntax/syntax.js';
import type { Model } from '../model/model.js';
import type { ts } from '../analysis/syntax/typescript.js';
import type { Draft } from './draft.js';
import { quoted } from './style.js';
import { supportHome, supportSpecifier } from './support-files.js';

/** Whether the runner awaits the factory of this mock. */
export function takesAsyncFactory(mock: ts.CallExpression): boolean {
  return receiverOf(mock)!.getText() !== 'jest' || calledName(mock) === 'unstable_mockModule';
}

/** An expression for an export of `test-doubles`, inside the factory of a mock. */
export function loadTestDouble(model: Model, draft: Draft, mock: ts.CallExpression, name: string): string {
  // This brings the module. The import itself is dropped as unused.
  draft.support(mock, 'test-doubles', name);
  const path = pathOf(mock);
  const from = quoted(mock, supportSpecifier(supportHome(model, path), path, 'test-doubles'));
  return takesAsyncFactory(mock)
    ? `(await import(${from})).${name}`
    : `jest.requireActual${isTypeScript(mock) ? '<any>' : ''}(${from}).${name}`;
}
