// Imports that were sorted stay sorted. Only those that the migration wrote are moved.
import { isBuiltin } from 'node:module';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../../model/model.js';
import { type TextEdit, applyEdits } from '../../workspace/text-edit.js';
import type { Tree } from '../../workspace/tree.js';
import { SOURCE_FILE } from '../../workspace/workspace.js';
import { startWithComments } from '../draft.js';
import { lineEndingAt } from '../style.js';
import { formatterOf } from './formatter-settings.js';
import { lineEdits } from './line-edits.js';
import { sortedNames } from './name-order.js';

interface Import {
  from: string;
  isType: boolean;
  /** With its comments and its line end. */
  text: string;
  /** One that is there for its effects is never passed. */
  isBarrier: boolean;
}

type Rank = (from: string) => number;

/** Built-ins, packages, aliases, then paths from the farthest to the nearest. */
const byDistance: Rank = (from) => {
  if (from.startsWith('.')) return 4 + 1 / (1 + (from.match(/\.\.\//g)?.length ?? 0));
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
  for (const { path } of tree.changesSince(start.tree).filter((each) => SOURCE_FILE.test(each.path))) {
    const [before, after] = [start.tree, tree].map((each) => start.sources.file(each, path));
    if (!before || !after) continue;
    const isBiome = formatterOf(start, path)?.tool === 'biome';
    const tools = JSON.stringify([path, 'package.json'].map((each) => tree.packageOf(each).manifest.devDependencies));
    const text = sorted(before, after, isBiome, /simple-import-sort|perfectionist/.test(tools));
    if (text !== after.text) edits.set(path, lineEdits(after.text, text));
  }
  return tree.with(edits);
}

function sorted(before: ts.SourceFile, after: ts.SourceFile, isBiome: boolean, wantsGroups: boolean): string {
  const [oldRun, run] = [firstRun(before), firstRun(after)];
  if (oldRun.length === 0 || run.length === 0) return after.text;
  const names = sortedNames(oldRun, run, isBiome);
  const old = blocksOf(oldRun, []);
  const rank = RANKS.find((each) => old.every((block) => isSorted(block, each)));
  const known = new Set(old.flat().map(({ from }) => from));
  const blocks = blocksOf(run, names);
  const hasLooseComment = run.some(
    (each, index) => index > 0 && after.text.slice(endOf(run[index - 1]!), startWithComments(each)).trim(),
  );
  if (!rank || hasLooseComment || !blocks.flat().some(({ from }) => !known.has(from)))
    return applyEdits(after.text, names);

  const groupOf = ({ from }: Import): number => Math.floor(rank(from));
  const isPure = old.every((block) => new Set(block.filter((each) => !each.isBarrier).map(groupOf)).size <= 1);
  const isGrouped = isPure && (wantsGroups || new Set(old.flat().map(groupOf)).size > 1);
  const fresh = blocks.flat().filter(({ from, isBarrier }) => !known.has(from) && !isBarrier);
  const homes = new Map(fresh.map((each) => [each, blocks.find((block) => block.includes(each))!]));
  for (const [each, block] of homes) block.splice(block.indexOf(each), 1);
  for (const [each, home] of homes) {
    const peers = (block: Import[]): boolean =>
      block.some((other) => !other.isBarrier && groupOf(other) === groupOf(each));
    const suits = (block: Import[]): boolean => peers(block) && (each.isType || block.some(({ isType }) => !isType));
    let block = suits(home) || home.length === 0 ? home : blocks.find(suits);
    if (!block && isGrouped) {
      const above = blocks.findLastIndex((other) => other.some((one) => one.isBarrier || groupOf(one) < groupOf(each)));
      blocks.splice(above + 1, 0, (block = []));
    }
    block ??= home;
    block.splice(block.findLastIndex((other) => other.isBarrier || compare(other, each, rank) <= 0) + 1, 0, each);
  }

  const ending = lineEndingAt(after.text, run[0]!.end);
  const text = blocks
    .filter((block) => block.length > 0)
    .map((block) => block.map((each) => each.text).join(''))
    .join(ending);
  const rest = after.text.slice(endOf(run.at(-1)!)).replace(/^[ \t]*\r?\n/, '');
  return after.text.slice(0, startOf(run[0]!, 0)) + text + rest;
}

function firstRun({ statements }: ts.SourceFile): ts.ImportDeclaration[] {
  const rest = statements.slice(Math.max(0, statements.findIndex(ts.isImportDeclaration)));
  const end = rest.findIndex((each) => !ts.isImportDeclaration(each));
  return (end < 0 ? rest : rest.slice(0, end)) as ts.ImportDeclaration[];
}

/** The comments above the first import are the file's header, unless they speak to a tool about that line. */
function startOf(statement: ts.Statement, index: number): number {
  const start = startWithComments(statement);
  if (index > 0) return start;
  const above = statement.getSourceFile().text.slice(start, statement.getStart());
  const directive = /\/[/*]\s*(?:\w+-disable-next-line|@ts-(?:ignore|expect-error)|biome-ignore ).*\r?\n$/.exec(above);
  return directive ? start + directive.index : statement.getStart();
}

function endOf(statement: ts.Statement): number {
  return ts.getTrailingCommentRanges(statement.getSourceFile().text, statement.end)?.at(-1)?.end ?? statement.end;
}

/** Runs of imports between blank lines. */
function blocksOf(run: ts.ImportDeclaration[], names: TextEdit[]): Import[][] {
  const blocks: Import[][] = [];
  run.forEach((statement, index) => {
    const { text } = statement.getSourceFile();
    const [start, end] = [startOf(statement, index), endOf(statement)];
    if (index === 0 || /\n\s*\n/.test(text.slice(endOf(run[index - 1]!), start))) blocks.push([]);
    const own = names.filter((edit) => start <= edit.start && edit.end <= end);
    blocks.at(-1)!.push({
      from: (statement.moduleSpecifier as ts.StringLiteral).text,
      isType: statement.importClause?.isTypeOnly ?? false,
      isBarrier: !statement.importClause,
      text: applyEdits(text.slice(0, end), own).slice(start) + lineEndingAt(text, end),
    });
  });
  return blocks;
}

function isSorted(block: Import[], rank: Rank): boolean {
  const inOrder = (a: Import, b: Import): boolean => a.from === b.from || compare(a, b, rank) <= 0;
  return block.every((each, index) => {
    const previous = block[index - 1];
    return !previous || each.isBarrier || previous.isBarrier || inOrder(previous, each);
  });
}

function compare(a: Import, b: Import, rank: Rank): number {
  // A folder comes before any longer name that starts like it.
  const [first, second] = [a, b].map(({ from }) => from.toLowerCase().replaceAll('/', '\0')) as [string, string];
  return rank(a.from) - rank(b.from) || (first < second ? -1 : first > second ? 1 : +b.isType - +a.isType);
}
