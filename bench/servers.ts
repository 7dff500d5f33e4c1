// Migrates the published servers in servers.json, and compares each with what it did before.
// Usage: npm run bench:servers -- [--cache DIR] [part of a name…]
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { apply, plan } from '../src/index.js';
import type { VerifyOptions } from '../src/verify/index.js';
import { drive } from './servers/drive.js';
import { digest, install, unpack } from './servers/project.js';
import { summarize, writeTable } from './servers/table.js';
import type { Result, Server } from './servers/types.js';

/** Records or compares each way to start the server, and throws what failed. */
async function driveAll(
  server: Server,
  project: string,
  mode: 'record' | 'compare',
  era?: VerifyOptions['era'],
): Promise<void> {
  const script = server.script && join(project, '../script.json');
  if (script) writeFileSync(script, JSON.stringify(server.script));
  for (const launch of server.launches) {
    const recording = join(project, `../before-${digest(JSON.stringify([launch, server.env, server.script]))}.json`);
    if (mode === 'record' && existsSync(recording)) continue;
    const eras = launch.oneClient && mode === 'compare' && !era ? (['2025', '2026'] as const) : [era];
    for (const each of eras) {
      const options = { [mode]: recording, script, era: each };
      const faults = await drive(project, { ...launch, env: { ...server.env, ...launch.env } }, options);
      if (faults.length > 0) throw new Error([`${mode}, ${launch.route ?? 'stdio'}:`, ...faults].join('\n  '));
    }
  }
}

async function migrate(server: Server, project: string): Promise<Result> {
  const options = { cwd: project, paths: server.paths };
  const migration = await plan(options);
  await apply(migration, { allowDirty: true });
  const [changedAgain] = (await plan(options)).files;
  if (changedAgain) throw new Error(`a second run changes ${changedAgain.path}`);

  const blockers = migration.findings.filter(({ severity }) => severity === 'blocker').map(({ rule }) => rule);
  // With a cache, the same migrated bytes are driven only once.
  const passed = join(project, `../passed-${digest(JSON.stringify([server, migration.files, blockers]))}`);
  if (!existsSync(passed)) {
    install(project);
    await driveAll(server, project, 'compare', blockers.length > 0 ? '2025' : undefined);
    writeFileSync(passed, '');
  }
  if (blockers.length > 0) return { server, outcome: 'blocked', details: [...new Set(blockers)] };
  const outcome = migration.oneProcess.includes('bridged-entry') ? 'bridged' : 'migrated';
  return { server, outcome, details: [...new Set(migration.changes.map(({ transform }) => transform))] };
}

/** A server that does not work untouched says nothing about the migration, so it has no result. */
async function measure(server: Server, folder: string): Promise<Result> {
  const project = unpack(server.package, folder);
  for (const [name, text] of Object.entries(server.files ?? {})) writeFileSync(join(project, name), text);
  install(project);
  await driveAll(server, project, 'record');
  return migrate(server, project).catch((error: Error) => ({ server, outcome: 'broken', details: [error.message] }));
}

const { values, positionals } = parseArgs({ options: { cache: { type: 'string' } }, allowPositionals: true });
const all = JSON.parse(readFileSync(join(import.meta.dirname, 'servers.json'), 'utf8')) as Server[];
const chosen = all.filter(
  (each) => positionals.length === 0 || positionals.some((part) => each.package.includes(part)),
);
if (chosen.length === 0) throw new Error(`No package in servers.json matches ${positionals.join(' or ')}`);

const work = values.cache ? resolve(values.cache) : mkdtempSync(join(tmpdir(), 'mcp-stateless-servers-'));
const results: Result[] = [];
for (const server of chosen) {
  const folder = join(work, server.package.replace('/', '+'));
  mkdirSync(folder, { recursive: true });
  try {
    const result = await measure(server, folder);
    results.push(result);
    console.log(`${result.outcome.padEnd(8)} ${server.package}: ${result.details.join(', ')}`);
  } catch (error) {
    console.log(`unusable ${server.package}: ${(error as Error).message}`);
  }
}
if (!values.cache) rmSync(work, { recursive: true });
if (results.length > 0) console.log(summarize(results));
if (results.length === all.length) await writeTable(results);
if (results.length < chosen.length || results.some(({ outcome }) => outcome === 'broken')) process.exitCode = 1;
