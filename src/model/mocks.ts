// `vi.mock()`, `jest.mock()` and their kin.
import {
  type FunctionNode,
  calledName,
  isFunction,
  receiverOf,
  returnedExpressions,
  unwrap,
} from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';

export interface Mock {
  call: ts.CallExpression;
  specifier: ts.StringLiteralLike;
  factory: FunctionNode | undefined;
  /** The object literal that the factory returns. */
  exports: ts.ObjectLiteralExpression | undefined;
}

const MOCKS = /^(?:mock|doMock|unmock|doUnmock|dontMock|unstable_mockModule|module)$/;

/** The mock of the module that a string names, if it is the argument of one. */
export function mockAt(specifier: ts.StringLiteralLike): Mock | undefined {
  const holder = specifier.parent;
  const call =
    ts.isCallExpression(holder) && holder.expression.kind === ts.SyntaxKind.ImportKeyword ? holder.parent : holder;
  if (
    !ts.isCallExpression(call) ||
    !MOCKS.test(calledName(call) ?? '') ||
    !/^(?:vi|vitest|jest|mock)$/.test(receiverOf(call)?.getText() ?? '')
  )
    return undefined;
  const factory = call.arguments.find((each) => isFunction(each)) as FunctionNode | undefined;
  const [returned] = factory ? returnedExpressions(factory).map(unwrap) : [];
  return {
    call,
    specifier,
    factory,
    exports: returned && ts.isObjectLiteralExpression(returned) ? returned : undefined,
  };
}
