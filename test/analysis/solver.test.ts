import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Budget } from '../../src/analysis/solver/budget.js';
import { Sources } from '../../src/analysis/sources.js';
import { findAll, isFunction, isInvocation } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Model } from '../../src/model/model.js';
import { plan } from '../../dist/index.js';
import { settingsFrom } from '../../src/plan/settings.js';
import { runStages } from '../../src/plan/stages.js';
import { rewriteSteps } from '../../src/plan/steps.js';
import { Tree } from '../../src/workspace/tree.js';
import { Workspace } from '../../src/workspace/workspace.js';
import { modelOf } from '../helpers/models.js';
import { FIXTURES, makeProject } from '../helpers/project.js';

const SERVER = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
const server = new McpServer({ name: 'n', version: '1' });
`;
const CONNECT = 'await server.connect(new StdioServerTransport());\n';

const EXAMPLES = readdirSync(join(FIXTURES, 'examples')).filter((name) => !name.includes('.'));

async function example(name) {
  const tree = new Tree(await Workspace.open(['.'], join(FIXTURES, 'examples', name)));
  const sources = new Sources(tree);
  const nodes = [...new Model(tree, sources).flow.files].flatMap((file) =>
    findAll(file, (node) => isInvocation(node) || isFunction(node) || ts.isPropertyAccessExpression(node)),
  );
  return { nodes, newFlow: () => new Model(tree, sources).flow };
}

test.each(EXAMPLES)('answers about %s do not depend on the order of the questions', async (name) => {
  const { nodes, newFlow } = await example(name);
  const ids = new Map();
  const idOf = (thing) => ids.get(thing) ?? ids.set(thing, ids.size).get(thing);
  const answers = (order) => {
    const flow = newFlow();
    const found = new Map(order.map((node) => [node, isFunction(node) ? flow.traceCallers(node) : flow.trace(node)]));
    return nodes.map((node) => [...found.get(node).values, ...found.get(node).unknowns].map(idOf).join());
  };
  const expected = answers(nodes);
  const orders = fc.sample(fc.shuffledSubarray(nodes, { minLength: nodes.length }), { seed: 1, numRuns: 5 });
  for (const order of orders) expect(answers(order)).toEqual(expected);
});

test.each(EXAMPLES)('each callee in %s knows its caller', async (name) => {
  const { nodes, newFlow } = await example(name);
  const flow = newFlow();
  const pairs = nodes.filter(isInvocation).flatMap((call) => flow.callees(call).map((fn) => [call, fn]));
  expect(pairs.length).toBeGreaterThan(0);
  expect(pairs.filter(([call, fn]) => !flow.callersOf(fn).includes(call))).toEqual([]);
});

test('a long chain needs no deep stack', async () => {
  const chain = Array.from({ length: 5000 }, (_, index) => `const v${index + 1} = v${index};`).join('\n');
  const { flow, files } = await modelOf({ 'index.js': `${SERVER}const v0 = 'end';\n${chain}\nv5000;` });
  expect(flow.traceStrings(files[0].statements.at(-1).expression)).toEqual({ values: ['end'], unknowns: [] });
});

test('the rows of a table that is written to cost steps in proportion to their number', async () => {
  const rows = Array.from({ length: 1000 }, (_, index) => `{ list: ['${index}'] }`);
  const source = `${SERVER}for (const row of [${rows}]) {\n  row.list = row.list || ['none'];\n  row.list[0];\n}`;
  const { flow, files, sources } = await modelOf({ 'index.js': source });
  const { values, unknowns } = flow.traceStrings(files[0].statements.at(-1).statement.statements[1].expression);
  expect([values.length, unknowns]).toEqual([1001, []]);
  expect(sources.budget.used).toBeLessThan(500_000);
});

/** Each class may be the `next` of each. */
function tangle(size) {
  const links = Array.from({ length: size }, (_, index) => `link(class C${index} { static run() {} });`);
  return `export function link(any) {\n  any.next = any;\n  return any.next.next;\n}\n${links.join('\n')}\n`;
}

test('a spent budget is an unknown, and nearby questions are still answered', async () => {
  const project = makeProject({
    'index.js': `${SERVER}import { link } from './tangle.js';\nlink({});\nserver;`,
    'tangle.js': tangle(300),
  });
  const tree = new Tree(await Workspace.open(['.'], project));
  const budget = new Budget(10_000);
  const { flow, files } = new Model(tree, new Sources(tree, budget));
  const [costly, cheap] = files[0].statements.slice(-2).map(({ expression }) => flow.trace(expression));
  expect(costly.unknowns.map(({ reason }) => reason)).toContain('budget');
  expect(budget.costlyFile).toBe('tangle.js');
  expect(cheap).toMatchObject({ values: [{ path: 'McpServer()' }], unknowns: [] });
});

test('a spent budget is a blocker that names the costly file, and keeps the package on SDK 1', async () => {
  const project = makeProject({
    'package.json': '{ "type": "module", "dependencies": { "@modelcontextprotocol/sdk": "^1.25.0" } }',
    'index.js': `${SERVER}import { link } from './tangle.js';\nserver.tool('t', link({}).run);\n${CONNECT}`,
    'tangle.js': tangle(300),
  });
  const tree = new Tree(await Workspace.open(['.'], project));
  const start = new Model(tree, new Sources(tree, new Budget(10_000)));
  const stages = await runStages(
    start,
    rewriteSteps(settingsFrom({}), [], []),
    () => true,
    () => {},
  );
  expect(stages.find(({ name }) => name === 'sdk-v2').frozen.map(({ by }) => by)).toContainEqual(
    expect.objectContaining({
      rule: 'too-costly',
      severity: 'blocker',
      path: 'tangle.js',
      message: 'Tracing values through tangle.js took more work than a run allows, so the rewrite could not be proven.',
      fix: 'If tangle.js is generated or is a copy of a library, pass it to --ignore.',
    }),
  );
});

test('a package that spends the budget is bridged on SDK 1', async () => {
  const cwd = makeProject({
    'package.json': '{ "type": "module", "dependencies": { "@modelcontextprotocol/sdk": "^1.25.0" } }',
    'index.js': `${SERVER}import { link } from './tangle.js';\nserver.tool('t', link({}).run);\n${CONNECT}`,
    'tangle.js': tangle(2500),
  });
  const { serves, findings, changes } = await plan({ cwd });
  expect(serves).toContain('2026-07-28');
  expect(findings).toContainEqual(expect.objectContaining({ rule: 'bridged-entry', file: 'tangle.js' }));
  expect(changes.map(({ transform }) => transform)).not.toContain('sdk-v2');
});

test('a file is a test only if no entry point imports it', async () => {
  const { sources } = await modelOf({
    'package.json': '{ "bin": { "runner": "e2e/cli.js" } }',
    'index.js': `${SERVER}import './tools/test/index.js';`,
    'tools/test/index.js': "import './run.spec.js';",
    'tools/test/run.spec.js': '',
    'e2e/cli.js': SERVER,
    'test/index.test.js': "import '../index.js'; import './doubles.js';",
    'test/doubles.js': SERVER,
    'vitest.setup.js': "import './test/doubles.js';",
  });
  const paths = ['tools/test/run.spec.js', 'e2e/cli.js', 'test/index.test.js', 'test/doubles.js'];
  expect(paths.map((path) => sources.isTest(path))).toEqual([false, false, true, true]);
});
