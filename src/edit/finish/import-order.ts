// Imports that were sorted stay sorted. Only those that the migration wrote are moved.
import { isBuiltin } from 'node:module';
import { supportModuleOf } from '../../analysis/sources.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../../model/model.js';
import { type TextEdit, applyEdits } from '../../workspace/text-edit.js';
import type { Tree } from '../../workspace/tree.js';
import { SOURCE_FILE } from '../../workspace/workspace.js';
import { startWithComments } from '../draft.js';
import { startWithDirective } from '../removal.js';
import { lineEndingAt } from '../style.js';
import { formatterOf } from './formatter-settings.js';
import { lineEdits } from './line-edits.js';
import { sortedNames } from './name-order.js';

interface Import {
  from: string;
  isType: boolean;
  /** With its comments and its line end. */
  text: string;
}

/** A run of imports between blank lines, or one that is there for its effects, which no other is moved past. */
interface Block {
  imports: Import[];
  hasGap: boolean;
  isBarrier: boolean;
  /** How many of those stand above it. */
  barriers: number;
}

/** What the project's linters ask for. */
interface Tools {
  isBiome: boolean;
  /** A blank line between packages and the project's own files. */
  wantsGroups: boolean;
  /** Another between `../` and `./`, where a file has such lines. */
  splitsPaths: boolean;
}

type Rank = (from: string) => number;

const PARENT = 4;
const SIBLING = 5;

/** Built-ins, packages, aliases, then paths from the farthest to the nearest. */
const byDistance: Rank = (from) => {
  if (from.startsWith('.')) return PARENT + 1 / (1 + (from.match(/\.\.\//g)?.length ?? 0));
  return /^(?:[#~]|@\/)/.test(from) ? 2 : /^\w+:/.test(from) ? 0 : 1;
};

/** The orders of Biome, simple-import-sort and eslint-plugin-import, and that of an editor's "organize imports". */
const RANKS: Rank[] = [
  byDistance,
  (from) => (isBuiltin(from) ? 0 : byDistance(from)),
  (from) => (from.startsWith('.') ? byDistance(from) : 1),
  () => 0,
];

export function keepImportOrder(start: Model, tree: Tree): Tree {
  const edits = new Map<string, TextEdit[]>();
  for (const { path, before: old } of tree.changesSince(start.tree)) {
    if (old === undefined || !SOURCE_FILE.test(path) || supportModuleOf(path)) continue;
    const [before, after] = [start.tree, tree].map((each) => start.sources.file(each, path));
    if (!before || !after) continue;
    const isBiome = formatterOf(start, path)?.tool === 'biome';
    const tools = JSON.stringify([path, 'package.json'].map((each) => tree.packageOf(each).manifest.devDependencies));
    const wantsGroups = /simple-import-sort|perfectionist/.test(tools);
    const splitsPaths = !wantsGroups && tools.includes('eslint-plugin-import');
    const text = sorted(before, after, { isBiome, wantsGroups, splitsPaths });
    if (text !== after.text) edits.set(path, lineEdits(after.text, text));
  }
  return tree.with(edits);
}

function sorted(before: ts.SourceFile, after: ts.SourceFile, { isBiome, wantsGroups, splitsPaths }: Tools): string {
  const [oldRun, run] = [firstRun(before), firstRun(after)];
  if (oldRun.length === 0 || run.length === 0) return after.text;
  const names = sortedNames(oldRun, run, isBiome);
  const old = blocksOf(oldRun, []).filter((block) => !block.isBarrier);
  const rank = RANKS.find((each) => old.every(({ imports }) => isSorted(imports, each)));
  const known = new Set(oldRun.map(sourceOf));
  const blocks = blocksOf(run, names);
  const fresh = blocks.flatMap((home) =>
    home.imports.filter(({ from }) => !known.has(from) && !home.isBarrier).map((each) => ({ each, home })),
  );
  const gaps = run.slice(1).map((each, index) => after.text.slice(endOf(run[index]!), startWithComments(each)));
  if (!rank || fresh.length === 0 || gaps.some((gap) => gap.trim() !== '' || !gap.includes('\n')))
    return applyEdits(after.text, names);

  const groupOf = ({ from }: Import): number => Math.min(Math.floor(rank(from)), splitsPaths ? SIBLING : PARENT);
  const groupsOf = (imports: Import[]): number => new Set(imports.map(groupOf)).size;
  const isGrouped =
    old.every(({ imports }) => groupsOf(imports) === 1) &&
    (wantsGroups || groupsOf(old.flatMap(({ imports }) => imports)) > 1);
  for (const { each, home } of fresh) home.imports.splice(home.imports.indexOf(each), 1);
  for (const { each, home } of fresh) {
    const { imports } = blockFor(each, home, blocks, groupOf, isGrouped);
    imports.splice(imports.findLastIndex((other) => compare(other, each, rank) <= 0) + 1, 0, each);
  }

  const ending = lineEndingAt(after.text, run[0]!.end);
  const text = blocks
    .filter(({ imports }) => imports.length > 0)
    .map(
      ({ imports, hasGap }, index) => (hasGap && index > 0 ? ending : '') + imports.map((each) => each.text).join(''),
    )
    .join('');
  const rest = after.text.slice(endOf(run.at(-1)!)).replace(/^[ \t]*\r?\n/, '');
  return after.text.slice(0, startOf(run[0]!, 0)) + text + rest;
}

/** The block with others of its kind, or a new one where each kind has its own. */
function blockFor(
  item: Import,
  home: Block,
  blocks: Block[],
  groupOf: (item: Import) => number,
  isGrouped: boolean,
): Block {
  const group = groupOf(item);
  const reachable = blocks.filter(({ barriers, isBarrier }) => barriers === home.barriers && !isBarrier);
  const suits = ({ imports }: Block): boolean =>
    imports.some((other) => groupOf(other) === group && (item.isType || !other.isType));
  const suitable = [...(suits(home) || home.imports.length === 0 ? [home] : []), ...reachable.filter(suits)];
  const isAlike = ({ imports }: Block): boolean =>
    imports.some(({ from }) => from.slice(0, 2) === item.from.slice(0, 2));
  const found = (item.from.startsWith('.') ? suitable.find(isAlike) : undefined) ?? suitable[0];
  if (found || !isGrouped) return found ?? home;
  const above = reachable.findLast(({ imports }) => imports.some((other) => groupOf(other) < group));
  if (!above) return home;
  const block = { ...home, imports: [], hasGap: true };
  blocks.splice(blocks.indexOf(above) + 1, 0, block);
  return block;
}

function sourceOf({ moduleSpecifier }: ts.ImportDeclaration): string {
  return (moduleSpecifier as ts.StringLiteral).text;
}

function firstRun({ statements }: ts.SourceFile): ts.ImportDeclaration[] {
  const rest = statements.slice(Math.max(0, statements.findIndex(ts.isImportDeclaration)));
  const end = rest.findIndex((each) => !ts.isImportDeclaration(each));
  return (end < 0 ? rest : rest.slice(0, end)) as ts.ImportDeclaration[];
}

/** The comments above the first import are the file's header, unless they speak to a tool about that line. */
function startOf(statement: ts.Statement, index: number): number {
  return index > 0 ? startWithComments(statement) : startWithDirective(statement);
}

function endOf(statement: ts.Statement): number {
  return ts.getTrailingCommentRanges(statement.getSourceFile().text, statement.end)?.at(-1)?.end ?? statement.end;
}

function blocksOf(run: ts.ImportDeclaration[], names: TextEdit[]): Block[] {
  const blocks: Block[] = [];
  run.forEach((statement, index) => {
    const { text } = statement.getSourceFile();
    const [start, end] = [startOf(statement, index), endOf(statement)];
    const hasGap = index === 0 || /\n\s*\n/.test(text.slice(endOf(run[index - 1]!), start));
    const isBarrier = !statement.importClause;
    if (hasGap || isBarrier || blocks.at(-1)!.isBarrier)
      blocks.push({ imports: [], hasGap, isBarrier, barriers: blocks.filter((each) => each.isBarrier).length });
    const own = names.filter((edit) => start <= edit.start && edit.end <= end);
    blocks.at(-1)!.imports.push({
      from: sourceOf(statement),
      isType: statement.importClause?.isTypeOnly ?? false,
      text: applyEdits(text.slice(0, end), own).slice(start) + lineEndingAt(text, end),
    });
  });
  return blocks;
}

function isSorted(imports: Import[], rank: Rank): boolean {
  return imports
    .slice(1)
    .every((each, index) => each.from === imports[index]!.from || compare(imports[index]!, each, rank) <= 0);
}

function compare(a: Import, b: Import, rank: Rank): number {
  // A folder comes before any longer name that starts like it.
  const [first, second] = [a, b].map(({ from }) => from.toLowerCase().replaceAll('/', '\0')) as [string, string];
  return rank(a.from) - rank(b.from) || (first < second ? -1 : first > second ? 1 : +b.isType - +a.isType);
}
