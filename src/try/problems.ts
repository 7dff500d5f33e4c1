// Reads the errors out of a tool's output, and tells the new ones from those that were there before.
import { existsSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { toPosix } from '../workspace/discover.js';
import type { Run } from './run.js';
import type { Problem } from './types.js';

const FAILED_TEST = /^(?:\S+:test\S*: )?\s*(?:FAIL\b|not ok \d|[✖✗×✕] |● (?!Console)|\d+\) \S)/;
/** tsc, ESLint, Prettier, Biome and oxlint, and the compact form that most other tools have. */
const DIAGNOSTIC =
  /\berror TS\d+:|^\s+\d+:\d+\s+error\b|^\[(?:warn|error)\] \S+$|^\S+ \S+ .*━{3}|^\s*[x×] \w+[^(\s]*\(|^\S+:\d+:\d+:? \S/;
const ANY_ERROR = /error|\bERR_?|fail|cannot|✘/i;
const TOTALS = /^\W*(?:\d+ (?:problems?|errors?|failing)|failing tests|Found \d)/;
const LOCATION = /((?:[A-Za-z]:)?[^\s:()[\]'"`,]+\.\w{1,5})(?:[:(](\d+))?/g;
/** A failed test or an oxlint error has its place a few lines further down. */
const LINES_AHEAD = 40;

/** The folders that a tool's paths may be relative to, and the one that ours are. */
export interface Folders {
  bases: string[];
  root: string;
}

/** What is wrong `after` and was not `before`. A step that newly fails has at least one. */
export function newProblems(before: Run, after: Run, folders: Folders): Problem[] {
  if (after.passed) return [];
  const isKnown = (line: string): boolean => (FAILED_TEST.test(line) || DIAGNOSTIC.test(line)) && !TOTALS.test(line);
  const isError = linesOf(after).some(isKnown) ? isKnown : (line: string): boolean => ANY_ERROR.test(line);
  const earlier = before.passed ? [] : problemsIn(linesOf(before), isError, folders).map(identityOf);
  const fresh = problemsIn(linesOf(after), isError, folders).filter((problem) => {
    const index = earlier.indexOf(identityOf(problem));
    return index < 0 || !earlier.splice(index, 1);
  });
  return fresh.length === 0 && before.passed
    ? [{ text: linesOf(after).at(-1) || 'It failed and printed nothing.' }]
    : fresh;
}

function linesOf({ output }: Run): string[] {
  return output.split(/\r?\n/);
}

function problemsIn(lines: string[], isError: (line: string) => boolean, folders: Folders): Problem[] {
  return lines.flatMap((line, index): Problem[] => {
    if (!isError(line)) return [];
    const text = line.replace(/━+/, '').replace(/\s+/g, ' ').trim();
    // ESLint names the file once, above its errors.
    const stylish = /^\s+(\d+):\d+\s/.exec(line);
    if (stylish) {
      const heading = lines.findLast((each, at) => at < index && /^\S/.test(each)) ?? '';
      return [{ text, ...placeIn(`${heading}:${stylish[1]}`, folders) }];
    }
    const ahead = lines.slice(index + 1, index + LINES_AHEAD);
    const own = ahead.slice(0, ahead.some(isError) ? ahead.findIndex(isError) : undefined);
    const here = placeIn(line, folders);
    const below = here?.line ? [] : own.flatMap((each) => placeIn(each, folders) ?? []);
    return [{ text, ...(below.find((place) => place.line && (!here || FAILED_TEST.test(line))) ?? here) }];
  });
}

function placeIn(text: string, { bases, root }: Folders): Pick<Problem, 'file' | 'line'> | undefined {
  for (const [, name = '', line] of text.replaceAll('file://', '').matchAll(LOCATION)) {
    const path = bases.map((base) => resolve(base, name)).find((each) => existsSync(each) && statSync(each).isFile());
    const file = path && toPosix(relative(root, path));
    if (file && !file.startsWith('../') && !file.includes('node_modules/'))
      return { file, ...(line && { line: Number(line) }) };
  }
  return undefined;
}

/** Lines move, times vary and ids are random. A failed test is the same one wherever it stops. */
function identityOf({ text, file }: Problem): string {
  const isTest = FAILED_TEST.test(text);
  const steady = isTest
    ? text.replace(/^(not ok )\d+|^\d+\)|\(?[\d.]+ ?m?s\)?$/g, '$1')
    : text.replace(/(?<!TS\d*)(?:\b[\da-f]{7,}\b|\d+)/g, '0');
  return `${isTest ? '' : file} ${steady.trim()}`;
}
