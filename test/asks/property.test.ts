// For the same answers, a generated tool must ask, do and return the same before and after its migration, whether it
// is replayed or held, and whatever its names and paths. MRTR_SEEDS=2,3,4 tries other tools.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ODD_LIBRARY, generateTools } from './generated-handlers.js';
import { withNumberedIds } from '../helpers/numbered-ids.js';
import { compile, makeProject, migrate, readFiles, transpile } from '../helpers/project.js';
import { connect, stdio } from '../helpers/servers.js';

const TOOLS = 30;
const SEEDS = (process.env.MRTR_SEEDS ?? '1').split(',').map(Number);
const ANSWERS = [
  { text: 'yes' },
  { text: 'no' },
  'decline',
  { text: 'sure' },
  { text: '' },
  'cancel',
  { text: 'later' },
];

function projectOf(tools, folder) {
  const names = Object.keys(tools);
  const dependencies = { '@modelcontextprotocol/sdk': '^1.25.0', 'odd-library': '1.0.0' };
  return makeProject({
    'package.json': JSON.stringify({ type: 'module', dependencies }),
    'tsconfig.json': JSON.stringify({
      compilerOptions: { strict: true, module: 'nodenext', noEmit: true, skipLibCheck: true, types: ['node'] },
    }),
    ...Object.fromEntries(
      Object.entries(ODD_LIBRARY).map(([path, text]) => [`node_modules/odd-library/${path}`, text]),
    ),
    ...Object.fromEntries(names.map((name) => [`${name}.log`, ''])),
    ...Object.fromEntries(names.map((name) => [`src/${folder}/${name}.ts`, tools[name]])),
    'src/index.ts': [
      `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';`,
      `import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';`,
      ...names.map((name) => `import { ${name} } from './${folder}/${name}.js';`),
      `const server = new McpServer({ name: 'generated', version: '1.0.0' });`,
      ...names.map((name) => `${name}(server);`),
      `await server.connect(new StdioServerTransport());`,
    ].join('\n'),
  });
}

/** Calls each tool twice, so that the second call meets the state that the first one left. */
async function play(era, project, names) {
  transpile(project);
  const held = new Set();
  const rewrite = (message) => (
    message.params?.requestState?.startsWith('held.') && held.add(message.params.name),
    message
  );
  const party = await connect(era, stdio(project, 'build/index.js'), { rewrite });
  const transcripts = {};
  for (const name of names) {
    party.questions = [];
    const answer = async (params) => {
      const asked = party.questions.length;
      if (asked % 3 !== 0) await party.client.callTool({ name: `${name}-rival` });
      return params.messages ? 'z'.repeat(asked % 3) : ANSWERS[(asked + Number(name.slice(4))) % ANSWERS.length];
    };
    const call = (tool) => party.call(tool, {}, answer).catch((error) => `failed: ${error.message}`);
    const results = [await call(name), await call(name), await call(`${name}-state`)];
    const effects = readFileSync(join(project, `${name}.log`), 'utf8').split('\n');
    transcripts[name] = withNumberedIds({ questions: party.questions, effects, results });
  }
  await party.client.close();
  return { transcripts, held };
}

const VARIANTS = [
  ['as written', false, 'tools'],
  ['renamed, moved and copied', true, 'tests'],
];

test.each(SEEDS)('generated tools keep their meaning, seed %i', { timeout: 600_000 }, async (seed) => {
  const names = Object.keys(generateTools(seed, TOOLS));
  const before = await play('2025', projectOf(generateTools(seed, TOOLS), 'tools'), names);
  for (const [title, isDisguised, folder] of VARIANTS) {
    const project = projectOf(generateTools(seed, TOOLS, isDisguised), folder);
    const { findings } = await migrate(project);
    expect(findings.filter(({ severity, rule }) => severity === 'blocker' || rule === 'bridged-entry')).toEqual([]);
    const migrated = readFiles(join(project, 'src', folder));
    const after = await play('2026', project, names);
    for (const name of names)
      expect
        .soft(after.transcripts[name], `${title}\n${migrated[`${name}.ts`].split('export function')[1]}`)
        .toEqual(before.transcripts[name]);

    const warned = findings.filter(({ rule }) => rule === 'held-ask').map(({ file }) => /tool\d+/.exec(file)[0]);
    expect([...after.held].sort(), title).toEqual(warned.sort());
    expect(Math.min(warned.length, TOOLS - warned.length), `${title}: both outcomes`).toBeGreaterThanOrEqual(TOOLS / 6);
    compile(project);
  }
});
