// Spies and generated stubs, which take their methods from the real class and so lack `tool()` on SDK 2.
import { quoted } from '../../src/edit/style.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { calledName, findAll, isTypeScript, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { declaredType, sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';
import { REGISTER_NAMES } from './registrations.js';

const SPIES = /^(?:(?:vi|vitest|jest)\.spyOn|spyOn|(?:sinon|sandbox)\.(?:spy|stub)|(?:t\.)?mock\.method)$/;
const SERVER_OR_PROTOTYPE = /^McpServer(?:\(\)|\.prototype)$/;
const OLD_METHOD = /\.(?:tool|prompt|resource)\b/;

export function moveSpies(migration: Migration): void {
  const { files, gone } = migration;
  const calls = files.flatMap((file) => indexOf(file).calls).filter(ts.isCallExpression);
  for (const call of calls) if (!gone.has(call)) moveSpy(migration, call);
  for (const file of files.filter((each) => migration.model.sources.isTest(each.fileName) && isTypeScript(each)))
    if (OLD_METHOD.test(file.text)) typeOldMethods(migration, file);

  const stubs = calls.filter((call) => !gone.has(call) && isStubInstance(migration, call));
  const mayUseStubs = ({ fileName, text }: ts.SourceFile): boolean =>
    (migration.model.sources.isTest(fileName) || text.includes('createStubInstance')) && OLD_METHOD.test(text);
  if (stubs.length === 0 || !files.some(mayUseStubs)) return;
  for (const call of stubs) {
    const add = migration.draft.support(call, 'test-doubles', 'stubOldMethods');
    migration.draft.wrap(call, `${add}(`, `, ${receiverOf(call)!.getText()})`);
  }
  for (const file of files.filter(({ text }) => text.includes('StubbedInstance'))) widenStubTypes(migration, file);
}

/** `spyOn(server, 'tool')`, on a server or on the prototype of its class. */
function moveSpy(migration: Migration, call: ts.CallExpression): void {
  const [target, method] = call.arguments;
  if (!target || !method || !ts.isStringLiteralLike(method) || !REGISTER_NAMES.has(method.text)) return;
  if (!SPIES.test(call.expression.getText())) return;
  if (!isSdk(migration.flow, target, SERVER_OR_PROTOTYPE)) return;
  const add = migration.draft.support(call, 'test-doubles', 'withOldMethod');
  migration.draft.wrap(target, `${add}(`, `, ${quoted(method, method.text)})`);
  migration.claimed.add(call);
}

/** `expect(server.tool)` must still compile. An annotation in the same file is widened, or else the use is asserted. */
function typeOldMethods(migration: Migration, file: ts.SourceFile): void {
  const { flow, draft, gone } = migration;
  for (const { expression, name } of findAll(file, ts.isPropertyAccessExpression)) {
    if (!REGISTER_NAMES.has(name.text) || gone.has(name)) continue;
    const type = declaredType(flow, expression);
    const isMocked = type && ts.isTypeReferenceNode(type) && /Mock/.test(type.typeName.getText());
    const isDeclared = sdkTypeName(flow, (isMocked && type.typeArguments?.[0]) || type) === 'McpServer';
    if (isDeclared && type!.getSourceFile() === file)
      draft.wrap(type!, `${draft.support(name, 'test-doubles', 'WithOldMethods', { isType: true })}<`, '>');
    else if (isDeclared || (!type && (isSdk(flow, expression, SERVER_OR_PROTOTYPE) || isRecorded(expression))))
      migration.cast(expression, 'any');
  }
}

/** A server that the test took from the record of a mocked constructor. */
function isRecorded(node: ts.Node): boolean {
  const declaration = bindingOf(node)?.declaration;
  const source = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : node;
  return /\bMcpServer\b.*\.mock\.instances\[\d+\]!?$/.test(source?.getText() ?? '');
}

function isStubInstance({ flow }: Migration, call: ts.CallExpression): boolean {
  return (
    calledName(call) === 'createStubInstance' &&
    receiverOf(call) !== undefined &&
    isSdk(flow, call.arguments[0], /^McpServer$/)
  );
}

function widenStubTypes({ flow, draft, gone }: Migration, file: ts.SourceFile): void {
  for (const { typeName, typeArguments } of findAll(file, ts.isTypeReferenceNode)) {
    const [stubbed] = typeName.getText().endsWith('SinonStubbedInstance') ? (typeArguments ?? []) : [];
    if (stubbed && !gone.has(stubbed) && sdkTypeName(flow, stubbed) === 'McpServer')
      draft.wrap(stubbed, '', ` & ${draft.support(stubbed, 'test-doubles', 'OldMethods', { isType: true })}`);
  }
}
