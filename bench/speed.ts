// CPU time and peak memory of a full dry run, beside the official codemod and a bare parse. See docs/performance.md.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Usage, measure, median } from './measure.js';
import { type Files, manyFiles, singleFile, writeProject } from './projects.js';

interface Case {
  name: string;
  files: Files;
  /** How many times faster than the official codemod a run should be. Without it, that codemod is not run. */
  target?: number;
}

const MAX_MEGABYTES = 400;
const MAX_TIMES_PARSE = 1.5;
const MAX_GROWTH = 5;
const ROOT = join(import.meta.dirname, '..');
const OURS = [join(ROOT, 'bin/mcp-stateless.js'), '.'];
const OFFICIAL = [join(ROOT, 'node_modules/@modelcontextprotocol/codemod/dist/cli.mjs'), 'v1-to-v2', '.', '--dry-run'];
const BARE_PARSE = [join(ROOT, 'bench/bare-parse.mjs')];

const FIFTY: Case = { name: '50 tools in one file', files: singleFile(50), target: 6 };
// The official codemod needs many minutes for this one.
const FIVE_HUNDRED: Case = { name: '500 tools in one file', files: singleFile(500) };
const CASES: Case[] = [
  { name: '3 tools', files: singleFile(3), target: 1.2 },
  FIFTY,
  FIVE_HUNDRED,
  { name: '3,000 files, 30 with tools', files: manyFiles(3000, 30), target: 10 },
];

const runs = Number(parseArgs({ options: { runs: { type: 'string', default: '5' } } }).values.runs);
const seconds = new Map<Case, number>();

console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version}; medians of ${runs} runs\n`);
console.log('| project | mcp-stateless | official codemod | bare parse | faster than official | times the parse |');
console.log('| --- | --- | --- | --- | --- | --- |');
for (const each of CASES) console.log(`| ${[each.name, ...compare(each)].join(' | ')} |`);
const growth = seconds.get(FIVE_HUNDRED)! / seconds.get(FIFTY)!;
console.log(`\nTen times the tools: ${ratio(growth, growth <= MAX_GROWTH)} the time.`);

function compare(project: Case): string[] {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-stateless-bench-'));
  try {
    writeProject(folder, project.files);
    checkMigration(project, measure([...OURS, '--format', 'json'], folder).stdout);
    // The programs take turns, so that a busy moment does not fall on one of them.
    const programs = [OURS, BARE_PARSE, ...(project.target ? [OFFICIAL] : [])];
    const rounds = Array.from({ length: runs }, () => programs.map((args) => measure(args, folder)));
    const [ours, parse, official] = programs.map((_, index) => typical(rounds.map((round) => round[index]!)));
    seconds.set(project, ours!.cpuSeconds);
    const lead = official && official.cpuSeconds / ours!.cpuSeconds;
    const overParse = ours!.cpuSeconds / parse!.cpuSeconds;
    return [
      cost(ours!) + verdict(ours!.peakMegabytes < MAX_MEGABYTES),
      official ? cost(official) : 'not run',
      cost(parse!),
      lead ? ratio(lead, lead >= project.target!) : '',
      ratio(overParse, overParse <= MAX_TIMES_PARSE),
    ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A run that gave up early would look fast. */
function checkMigration({ name }: Case, report: string): void {
  const { serves } = JSON.parse(report) as { serves: string[] };
  if (!serves.includes('2026-07-28')) throw new Error(`${name}: the result does not serve 2026-07-28`);
}

function typical(usages: Usage[]): Omit<Usage, 'stdout'> {
  return {
    cpuSeconds: median(usages.map(({ cpuSeconds }) => cpuSeconds)),
    peakMegabytes: median(usages.map(({ peakMegabytes }) => peakMegabytes)),
  };
}

function cost({ cpuSeconds, peakMegabytes }: Omit<Usage, 'stdout'>): string {
  return `${cpuSeconds.toFixed(2)} s, ${Math.round(peakMegabytes)} MB`;
}

function ratio(value: number, isMet: boolean): string {
  return `${value.toFixed(1)}×${verdict(isMet)}`;
}

function verdict(isMet: boolean): string {
  return isMet ? '' : ' (missed)';
}
