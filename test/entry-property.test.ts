// Whoever was refused before is refused now, whether the route is rewritten or bridged.
// SEED and RUNS choose other routes, and more of them.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { KEY, SECRET, guardedRoute, sourceOf } from './helpers/generated-routes.js';
import { makeProject, migrate } from './helpers/project.js';
import { connect } from './helpers/servers.js';

const routes = fc
  .sample(guardedRoute, { seed: Number(process.env.SEED ?? 2026), numRuns: Number(process.env.RUNS ?? 40) })
  .map((route, index) => ({ ...route, name: `route${index}`, source: sourceOf(`route${index}`, route) }));
const CALLERS = {
  member: { 'x-key': KEY },
  stranger: {},
  guesser: { 'x-key': 'guess' },
};
const MANIFEST = JSON.stringify({
  type: 'module',
  dependencies: { '@modelcontextprotocol/sdk': '^1.25.0', express: '^5.1.0', fastify: '^5.6.0', hono: '^4.9.0' },
});

const children = [];
afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

function projectOf(some) {
  const main = some.map(({ name }) => `await import('./${name}.js');\n`).join('');
  const files = Object.fromEntries(some.map(({ name, source }) => [`${name}.js`, source]));
  return makeProject({ 'package.json': MANIFEST, 'main.js': main, ...files });
}

/** One process serves all the routes of a project. Returns their URLs by name. */
async function start(project, count) {
  const child = spawn(process.execPath, ['main.js'], { cwd: project, stdio: ['ignore', 'pipe', 'ignore'] });
  children.push(child);
  const urls = new Map();
  for await (const line of createInterface({ input: child.stdout })) {
    const [name, port] = line.split(' ');
    if (urls.set(name, `http://127.0.0.1:${port}/mcp`).size === count) return urls;
  }
  throw new Error(`The server in ${project} exited`);
}

async function getsIn(era, url, headers) {
  let party;
  try {
    party = await connect(era, { url }, { headers, capabilities: {} });
    return (await party.call('code')) === SECRET;
  } catch {
    return false;
  } finally {
    await party?.client.close();
  }
}

async function whoGetsIn(era, url) {
  const outcomes = await Promise.all(Object.values(CALLERS).map((headers) => getsIn(era, url, headers)));
  return Object.keys(CALLERS).filter((_name, index) => outcomes[index]);
}

test('a 2026 client is refused exactly when a 2025 client is', { timeout: 600_000 }, async () => {
  const groups = { rewritten: [], bridged: [] };
  for (const route of routes) {
    const { serves } = await plan({ cwd: projectOf([route]), stateless: true });
    groups[serves.includes('2026-07-28') ? 'rewritten' : 'bridged'].push(route);
  }
  // A check that every request passes before the session code is ordinary, and needs no bridge.
  const isOrdinary = ({ when, place, style }) =>
    place === 'factory' ||
    (when === 'always' && (style === 'sessionless' || /^(?:before|own|top|between)$/.test(place)));
  const describe = ({ framework, style, place, form, when }) => `${framework} ${style} ${place} ${form} ${when}`;
  expect.soft(groups.bridged.filter(isOrdinary).map(describe)).toEqual([]);

  const before = await start(projectOf(routes), routes.length);
  for (const [outcome, some] of Object.entries(groups)) {
    expect(some.length).toBeGreaterThan(routes.length / 5);
    const project = projectOf(some);
    const { findings } = await migrate(project);
    expect(findings.some(({ rule }) => rule === 'bridged-entry')).toBe(outcome === 'bridged');
    expect.soft((await plan({ cwd: project })).findings.filter(({ severity }) => severity === 'blocker')).toEqual([]);
    const after = await start(project, some.length);
    for (const route of some) {
      const what = `${outcome}: ${describe(route)}`;
      expect.soft(await whoGetsIn('2025', before.get(route.name)), `untouched: ${describe(route)}`).toEqual(['member']);
      expect.soft(await whoGetsIn('2026', after.get(route.name)), what).toEqual(['member']);
      expect.soft(await getsIn('2026', after.get(route.name), { 'mcp-session-id': 'made-up' }), what).toBe(false);
    }
  }
});
