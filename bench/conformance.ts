// Migrates the example servers, and runs the general scenarios of the official conformance suite against them.
// Usage: npm run bench:conformance [-- example…]
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startListening } from './listening.js';
import { migratedExample } from './migrated-example.js';

const ROOT = resolve(import.meta.dirname, '..');
const WORK = join(ROOT, '.scratch/conformance');
/** The suite needs Node 22, so it gets its own. The servers run on the Node that runs this script. */
const PACKAGES = ['@modelcontextprotocol/conformance@0.2.0-alpha.12', 'node@22'];
const EXAMPLES: Record<string, string> = { 'parcel-depot': 'server.js', 'library-desk': 'build/index.js' };
const SCENARIOS = [
  'tools-list',
  'resources-list',
  'prompts-list',
  'caching',
  'server-stateless',
  'http-header-validation',
  'dns-rebinding-protection',
  'sep-2164-resource-not-found',
];

interface Check {
  id: string;
  status: 'SUCCESS' | 'FAILURE' | 'WARNING' | 'SKIPPED' | 'INFO';
  errorMessage?: string;
}

function installSuite(): string[] {
  const bin = join(WORK, 'suite/node_modules/.bin');
  if (!existsSync(join(bin, 'conformance'))) {
    mkdirSync(join(WORK, 'suite'), { recursive: true });
    execFileSync('npm', ['install', '--prefix', join(WORK, 'suite'), '--loglevel=error', ...PACKAGES]);
  }
  return [join(bin, 'node'), join(bin, 'conformance')];
}

function run([node, suite]: string[], url: string, scenario: string): Check[] {
  const output = join(WORK, 'results');
  rmSync(output, { recursive: true, force: true });
  const flags = ['--url', url, '--scenario', scenario, '--spec-version', '2026-07-28', '--output-dir', output];
  const { stderr } = spawnSync(node!, [suite!, 'server', ...flags], { encoding: 'utf8' });
  const [folder] = existsSync(output) ? readdirSync(output) : [];
  if (!folder) throw new Error(`${scenario} did not run: ${stderr}`);
  return JSON.parse(readFileSync(join(output, folder, 'checks.json'), 'utf8')) as Check[];
}

const suite = installSuite();
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(EXAMPLES)) {
  const entry = EXAMPLES[name];
  if (!entry) throw new Error(`The examples are ${Object.keys(EXAMPLES).join(' and ')}, not ${name}`);
  const { child, port } = await startListening(process.execPath, () => [entry], { cwd: migratedExample(name) });
  const url = `http://127.0.0.1:${port}/mcp`;
  console.log(name);
  try {
    for (const scenario of SCENARIOS) {
      const checks = run(suite, url, scenario).filter(({ status }) => status !== 'INFO');
      const others = checks.filter(({ status }) => status !== 'SUCCESS');
      console.log(`  ${scenario}: ${checks.length - others.length} of ${checks.length}`);
      for (const { id, status, errorMessage } of others) console.log(`    ${status} ${id}: ${errorMessage ?? ''}`);
      // A check that calls one of the suite's own test tools cannot pass on any other server.
      if (others.some(({ status, errorMessage = '' }) => status === 'FAILURE' && !/not testable/i.test(errorMessage)))
        process.exitCode = 1;
    }
  } finally {
    child.kill();
  }
}
