// `vi.mock()` and `jest.mock()` of SDK 1 modules. Several of those are now one, which also holds what was not mocked.
import { copyOf } from '../../src/edit/code.js';
import { quoted, startsLine } from '../../src/edit/style.js';
import { type Mock, mockAt } from '../../src/model/mocks.js';
import {
  type FunctionNode,
  calledName,
  hasModifier,
  isTypeScript,
  nameOf,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { narrowAutomaticMock } from './automatic-mocks.js';
import { sdkSpecifiers } from './imports.js';
import type { Migration } from './migration.js';
import { REVIEW } from './rules.js';
import { CLIENT, CORE, SERVER, destinationOf, homeOf, sdkModuleOf } from './symbols.js';
import { repoint } from './whole-modules.js';

export function moveMocks(migration: Migration, file: ts.SourceFile): void {
  const groups = new Map<string, Mock[]>();
  for (const specifier of sdkSpecifiers(file)) {
    const mock = mockAt(specifier);
    const home = mock && homeOf(sdkModuleOf(specifier.text)!, migration.sideOf(file));
    if (mock && !home) migration.forget(specifier);
    if (mock && home)
      getOrCreate(groups, `${calledName(mock.call)}:${mock.call.parent.parent.pos}:${home}`, () => []).push(mock);
  }
  for (const mocks of groups.values()) {
    const [host, ...others] = mocks.toSorted((a, b) => weight(b) - weight(a)) as [Mock, ...Mock[]];
    const home = repoint(migration, host.specifier)!;
    if (narrowAutomaticMock(migration, mocks, home)) {
      others.forEach((other) => remove(migration, other));
      continue;
    }
    const added = others.flatMap((other) => absorb(migration, other));
    moveHost(migration, host, home, added);
  }
}

/** The mock of a class stays where it is, since other edits may have to reach inside it. */
function weight({ factory, specifier }: Mock): number {
  return factory
    ? (/\/(?:server|client)\b/.test(specifier.text) ? 2 : 1) + (/\bMcpServer\b/.test(factory.getText()) ? 1 : 0)
    : 0;
}

/** The new name of a mocked export. Undefined for a zod schema, since handlers are no longer keyed by those. */
function exportName(migration: Migration, { specifier }: Mock, property: ts.Node): string | undefined {
  const name = nameOf(property) ?? '';
  const destination = destinationOf(sdkModuleOf(specifier.text)!, name, migration.sideOf(specifier));
  return destination?.from === CORE ? undefined : (destination?.name ?? name);
}

function remove(migration: Migration, { call }: Mock): void {
  migration.draft.remove(call.parent);
  migration.forget(call.parent);
}

/** Removes a mock, and returns its exports as properties for the one that stays. */
function absorb(migration: Migration, mock: Mock): string[] {
  const { call, factory, exports } = mock;
  const isSimple =
    exports &&
    (!ts.isBlock(factory!.body!) || factory!.body.statements.length === 1) &&
    factory!.parameters.length === 0;
  if (!isSimple) migration.report(call, REVIEW, 'mockMerged');
  remove(migration, mock);
  return (isSimple ? exports.properties : []).flatMap((property) => {
    const name = exportName(migration, mock, property);
    if (ts.isSpreadAssignment(property) || name === undefined) return [];
    return name === nameOf(property) ? copyOf(property) : copyOf(property, new Map([[property.name, name]]));
  });
}

function moveHost(migration: Migration, mock: Mock, home: string, added: string[]): void {
  const { draft } = migration;
  const { call, factory, exports } = mock;
  const isMerged = home === SERVER || home === CLIENT;
  if (!exports) {
    if (isMerged && migration.files.some(({ text }) => /\bMcpError\b/.test(text)))
      migration.report(call, REVIEW, 'mockWidened');
    return;
  }
  const dropped = exports.properties.filter((each) => exportName(migration, mock, each) === undefined);
  for (const property of exports.properties) {
    const name = exportName(migration, mock, property);
    if (name === undefined) migration.forget(property);
    else if (property.name && name !== nameOf(property))
      draft.replaceRange(
        property,
        property.name.getStart(),
        property.name.end,
        ts.isShorthandPropertyAssignment(property) ? `${name}: ${nameOf(property)}` : name,
      );
  }
  const spreads =
    exports.properties.some(ts.isSpreadAssignment) || !isMerged ? [] : [original(migration, call, factory!, home)];
  const kept = exports.properties.find((each) => !dropped.includes(each));
  if (!kept) return migration.replace(exports, `{ ${[...spreads, ...added].join(', ')} }`);
  draft.removeItems(exports.properties, dropped);
  const text = [...spreads, ...added].map((each) => `${each},${startsLine(kept) ? '\n' : ' '}`).join('');
  const first = exports.properties.find((each) => !ts.isSpreadAssignment(each)) ?? kept;
  draft.replaceRange(first, first.getStart(), first.getStart(), text);
}

/** A spread of the real module, in the way of the test runner at hand. */
function original({ draft }: Migration, call: ts.CallExpression, factory: FunctionNode, home: string): string {
  const runner = receiverOf(call)!.getText();
  const argument = `${isTypeScript(call) ? '<object>' : ''}(${quoted(call, home)})`;
  if (runner === 'mock') return `...require(${quoted(call, home)})`;
  if (runner === 'jest') return `...jest.requireActual${argument}`;
  if (!hasModifier(factory, ts.SyntaxKind.AsyncKeyword)) draft.wrap(factory, 'async ', '');
  return `...(await ${runner}.importActual${argument})`;
}
