// Dry-runs each checkout in a folder, beside a bare parse of the files that its server imports. See docs/performance.md.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Sources } from '../src/analysis/sources.js';
import { Model } from '../src/model/model.js';
import type { Finding, Plan } from '../src/plan/types.js';
import { Tree } from '../src/workspace/tree.js';
import { Workspace } from '../src/workspace/workspace.js';
import { measure } from './measure.js';

const MAX_SECONDS = 20;
const MAX_MEGABYTES = 1024;
const DRY_RUN = [join(import.meta.dirname, '../bin/mcp-stateless.js'), '.', '--format', 'json'];
const BARE_PARSE = join(import.meta.dirname, 'bare-parse.mjs');

const [folder, ...chosen] = process.argv.slice(2);
if (!folder) throw new Error('Usage: npm run bench:checkouts -- <folder of checkouts> [name…]');
const names = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));

console.log('| checkout | files | CPU | memory | bare parse | times the parse | verdict | first reason |');
console.log('| --- | --- | --- | --- | --- | --- | --- | --- |');
for (const name of chosen.length > 0 ? chosen : names)
  console.log(`| ${[name, ...(await compare(resolve(folder, name)))].join(' | ')} |`);

async function compare(checkout: string): Promise<string[]> {
  const tree = new Tree(await Workspace.open(['.'], checkout));
  const paths = [...new Model(tree, new Sources(tree)).flow.files].map(({ fileName }) => fileName);
  const scratch = mkdtempSync(join(tmpdir(), 'mcp-stateless-bench-'));
  try {
    writeFileSync(join(scratch, 'paths.json'), JSON.stringify(paths));
    const parse = measure([BARE_PARSE, join(scratch, 'paths.json')], tree.workspace.root);
    const { cpuSeconds, peakMegabytes, stdout } = measure(DRY_RUN, checkout);
    return [
      String(paths.length),
      `${cpuSeconds.toFixed(1)} s${cpuSeconds > MAX_SECONDS ? ' (missed)' : ''}`,
      `${Math.round(peakMegabytes)} MB${peakMegabytes > MAX_MEGABYTES ? ' (missed)' : ''}`,
      `${parse.cpuSeconds.toFixed(1)} s`,
      `${(cpuSeconds / parse.cpuSeconds).toFixed(1)}×`,
      ...verdictOf(stdout),
    ];
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function verdictOf(report: string): [verdict: string, reason: string] {
  const { serves, oneProcess, findings } = JSON.parse(report) as Pick<Plan, 'serves' | 'oneProcess' | 'findings'>;
  const blockers = findings.filter(({ severity }) => severity === 'blocker');
  const describe = (finding: Finding | undefined): string =>
    finding ? `${finding.file}:${finding.line} ${finding.message.replaceAll('|', '\\|')}` : '';
  if (!serves.includes('2026-07-28'))
    return [`blocked: ${[...new Set(blockers.map(({ rule }) => rule))].join(', ')}`, describe(blockers[0])];
  if (oneProcess.length === 0) return ['stateless', ''];
  return [`one process: ${oneProcess.join(', ')}`, describe(findings.find(({ rule }) => oneProcess.includes(rule)))];
}
