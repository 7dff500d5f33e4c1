// For the same answers, a generated tool must ask, do and return the same before and after its migration.
// MRTR_SEEDS=2,3,4 tries other tools.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SHARED, generateTools } from './helpers/generated-handlers.js';
import { withNumberedIds } from './helpers/numbered-ids.js';
import { compile, makeProject, migrate, readFiles, transpile } from './helpers/project.js';
import { connect, stdio } from './helpers/servers.js';

const TOOLS = 40;
const SEEDS = (process.env.MRTR_SEEDS ?? '1').split(',').map(Number);
const ANSWERS = [
  { text: 'yes' },
  { text: 'no' },
  'decline',
  { text: 'sure' },
  { text: 'later' },
  'cancel',
  { text: '' },
];

function projectOf(tools) {
  const names = Object.keys(tools);
  return makeProject({
    'package.json': JSON.stringify({ type: 'module', dependencies: { '@modelcontextprotocol/sdk': '^1.25.0' } }),
    'tsconfig.json': JSON.stringify({
      compilerOptions: { strict: true, module: 'nodenext', noEmit: true, skipLibCheck: true, types: ['node'] },
    }),
    'effects.log': '',
    'src/shared.ts': SHARED,
    ...Object.fromEntries(names.map((name) => [`src/${name}.ts`, tools[name]])),
    'src/index.ts': [
      `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';`,
      `import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';`,
      ...names.map((name) => `import { ${name} } from './${name}.js';`),
      `const server = new McpServer({ name: 'generated', version: '1.0.0' });`,
      ...names.map((name) => `${name}(server);`),
      `await server.connect(new StdioServerTransport());`,
    ].join('\n'),
  });
}

const laneOf = (line) => line.split(' ')[0];
const byLane = (lines) => lines.toSorted((a, b) => laneOf(a).localeCompare(laneOf(b)));

/** Calls each tool twice, so that the second call meets the state that the first one left. */
async function play(era, project, names) {
  transpile(project);
  const party = await connect(era, stdio(project, 'build/index.js'));
  const answer = (params) => {
    const lane = laneOf(party.questions.at(-1));
    const asked = party.questions.filter((question) => laneOf(question) === lane).length;
    return params.messages ? 'z'.repeat(asked % 3) : ANSWERS[(asked + lane.length) % ANSWERS.length];
  };
  const transcripts = {};
  for (const name of names) {
    party.questions = [];
    const call = (tool) => party.call(tool, {}, answer).catch((error) => `failed: ${error.message}`);
    const results = [await call(name), await call(name), await call(`${name}-state`)];
    const log = readFileSync(join(project, 'effects.log'), 'utf8').split('\n');
    const effects = byLane(log.filter((line) => line.startsWith(`${name}lane`)));
    transcripts[name] = withNumberedIds({ questions: byLane(party.questions), effects, results });
  }
  await party.client.close();
  return transcripts;
}

test.each(SEEDS)('generated tools keep their meaning, seed %i', async (seed) => {
  const tools = generateTools(seed, TOOLS);
  const names = Object.keys(tools);
  const project = projectOf(tools);
  const { findings } = await migrate(project);
  const migrated = readFiles(join(project, 'src'));
  const blockers = findings.filter(({ severity }) => severity === 'blocker');
  const lineOf = ({ file, line }) => tools[/tool\d+/.exec(file)]?.split('\n')[line - 1];
  expect(blockers.map((each) => `${each.rule} ${each.file}: ${lineOf(each)}`)).toEqual([]);

  const [before, after] = await Promise.all([play('2025', projectOf(tools), names), play('2026', project, names)]);
  expect(names.filter((name) => before[name].questions.length > 2).length).toBeGreaterThan(TOOLS / 2);
  for (const name of names) expect.soft(after[name], migrated[`${name}.ts`]).toEqual(before[name]);
  compile(project);
});
