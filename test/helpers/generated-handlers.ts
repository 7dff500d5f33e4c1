// Random tools for the replay property test. Each arbitrary gives a function that prints code in a scope.
//
// A `lane` is one line of execution with state of its own. Its questions and effects carry its name, so that lanes
// which run side by side can be compared whatever their order.
import fc from 'fast-check';

const pick = (...printers) => fc.constantFrom(...printers);
const combine = (parts, print) => fc.tuple(...parts).map((made) => (scope) => print(scope, ...made));
const text = (scope, value) => `'${scope.lane} ' + ${value(scope)}`;

const plainValue = pick(
  () => 'last',
  () => `'x'`,
  () => 'randomUUID()',
  ({ lane }) => `String(${lane}Total)`,
  ({ lane }) => `String(++${lane}Total)`,
  ({ lane }) => `String(${lane}Stats.count)`,
  ({ lane }) => `String(${lane}Items.length)`,
  ({ lane }) => `${lane}Items.join().slice(-1)`,
  ({ lane }) => `[...${lane}Names.keys()].join()`,
  ({ lane }) => `(${lane}Names.get('k') ?? 'none')`,
  ({ lane }) => `String(${lane}Names.has('k'))`,
  ({ lane }) => `String(${lane}Ledger.balance())`,
  ({ lane }) => `String(${lane}Ledger.nextId())`,
  ({ lane }) => `String(await countLines('${lane}'))`,
);

const { block } = fc.letrec((tie) => {
  const ask = fc.oneof(
    combine([plainValue], (scope, value) => `(await askText(server, ${text(scope, value)}))`),
    combine([plainValue], (scope, value) => `(await askOrDefault(server, ${text(scope, value)}))`),
    combine([plainValue], (scope, value) => `(await complete(server, ${text(scope, value)}))`),
    combine([plainValue], (scope, value) => `(await askText(server, ${text(scope, value)}).then((s) => s + '!'))`),
  );
  const value = fc.oneof({ weight: 3, arbitrary: plainValue }, { weight: 1, arbitrary: ask });
  const test = combine([value], (scope, each) => `${each(scope)}.length % 2 === 0`);
  const withValue = (print) => combine([value], (scope, each) => print(scope, each(scope)));

  const simple = fc.oneof(
    { weight: 4, arbitrary: combine([ask], (scope, each) => `last = ${each(scope)};`) },
    {
      weight: 2,
      arbitrary: combine([plainValue], (scope, each) => {
        const name = scope.name('reply');
        return `const ${name} = await server.elicitInput({ message: ${text(scope, each)}, requestedSchema });
          last = String(${name}.content?.text ?? ${name}.action);`;
      }),
    },
    withValue((_scope, each) => `last = ${each};`),
    withValue((_scope, each) => `seen.push(${each});`),
    withValue(({ lane }, each) => `record('${lane} ' + ${each});`),
    withValue(({ lane }, each) => `await save('${lane} ' + ${each});`),
    withValue(({ lane }, each) => `await saveOrFail('${lane} ' + ${each});`),
    withValue(({ lane }, each) => `appendFileSync(LOG, '${lane} ' + ${each} + '\\n');`),
    withValue(({ lane }, each) => `${lane}Items.push(${each});`),
    withValue(({ lane }, each) => `${lane}Names.set('k', ${each});`),
    withValue(({ lane }, each) => `${lane}Total += ${each}.length;`),
    withValue(({ lane }, each) => `${lane}Stats.count = ${lane}Stats.count + ${each}.length;`),
    withValue(({ lane }, each) => `${lane}Ledger.add(${each}.length);`),
    pick(
      ({ lane }) => `${lane}Names.delete('k');`,
      ({ lane }) => `last = ${lane}Items.pop() ?? 'empty';`,
      ({ lane }) => `${lane}Stats.count++;`,
      ({ lane }) => `for (const item of ${lane}Items) seen.push(item);`,
      ({ lane }) => `${lane}Items.forEach((item) => seen.push(item));`,
      ({ lane }) => `${lane}Items.forEach((item) => record('${lane} ' + item));`,
    ),
    combine([test, fc.nat(3)], (scope, each, exit) => {
      const exits = [scope.leave, 'throw new Error(last);', ...(scope.inLoop ? ['break;', 'continue;'] : [])];
      return `if (${each(scope)}) ${exits[exit % exits.length]}`;
    }),
  );

  const inner = tie('block');
  const inLoop = (scope, body) => body({ ...scope, inLoop: true });
  const compound = fc.oneof(
    combine([test, inner, inner], (scope, each, yes, no) => `if (${each(scope)}) {${yes(scope)}} else {${no(scope)}}`),
    combine([inner], (scope, body) => `for (let turn = 0; turn < 2; turn++) {${inLoop(scope, body)}}`),
    combine([inner], (scope, body) => `for (const word of ['a', 'bb']) {\nlast = word;${inLoop(scope, body)}}`),
    combine([test, inner], (scope, each, body) => {
      const tries = scope.name('tries');
      return `let ${tries} = 0;\ndo {${inLoop(scope, body)}} while (++${tries} < 2 && ${each(scope)});`;
    }),
    combine(
      [inner, inner],
      (scope, first, rest) =>
        `switch (last.length % 2) {\ncase 0: {${first(scope)}break; }\ndefault: {${rest(scope)}}}`,
    ),
    combine(
      [inner, inner],
      (scope, body, caught) =>
        `try {${body(scope)}} catch (error) {\nlast = (error as Error).message;${caught(scope)}}`,
    ),
    combine([inner, inner], (scope, body, final) => `try {${body(scope)}} finally {${final(scope)}}`),
    combine([inner], (scope, body) => `last = await ${scope.helper(body, scope.lane)}(server, seen, last);`),
    combine([inner], (scope, body) => `await logged('${scope.lane}', async () => {${body(scope.callback())}});`),
    combine([inner, inner], (scope, ...bodies) => {
      const calls = bodies.map((body) => `${scope.helper(body, scope.newLane())}(server, [], last).catch(() => 'no')`);
      return `last = (await Promise.all([${calls.join(', ')}])).join();`;
    }),
    pick(
      (scope) => `last = (await Promise.all(['${scope.newLane()}', '${scope.newLane()}'].map(async (lane) => {
        const id = randomUUID();
        await save(lane + ' ' + id);
        return askOrDefault(server, lane + ' ' + id);
      }))).join();`,
    ),
  );
  const statement = fc.oneof(
    { maxDepth: 2, depthIdentifier: 'statement', depthSize: 'xlarge' },
    { weight: 3, arbitrary: simple },
    { weight: 1, arbitrary: compound },
  );
  return {
    block: fc
      .array(statement, { minLength: 1, maxLength: 4 })
      .map((statements) => (scope) => `\n${statements.map((each) => each(scope)).join('\n')}\n`),
  };
});

function printTool(name, blocks) {
  const [top, lanes] = [[], []];
  let count = 0;
  const fresh = (word) => `${word}${++count}`;
  const newLane = () => {
    const lane = fresh(`${name}lane`);
    lanes.push(lane);
    top.push(`let ${lane}Total = 0;
      const ${lane}Stats = { count: 0 };
      const ${lane}Items: string[] = ['first'];
      const ${lane}Names = new Map<string, string>();
      const ${lane}Ledger = new Ledger();`);
    return lane;
  };
  const scopeOf = (lane, leave) => ({
    lane,
    leave,
    newLane,
    name: fresh,
    callback: () => scopeOf(lane, 'return;'),
    helper: (body, its) => {
      const helper = fresh('helper');
      top.push(`async function ${helper}(server: Server, seen: string[], last: string): Promise<string> {
        ${body(scopeOf(its, 'return last;'))}return last + seen.length;\n}`);
      return helper;
    },
  });
  const leave = `return { content: [{ type: 'text' as const, text: JSON.stringify([last, seen]) }] };`;
  const scope = scopeOf(newLane(), leave);
  const body = blocks.map((each) => each(scope)).join('');
  const state = lanes.map((lane) => `${lane}Total, ${lane}Stats, ${lane}Items, [...${lane}Names], ${lane}Ledger`);
  return `import { randomUUID } from 'node:crypto';
    import { appendFileSync } from 'node:fs';
    import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
    import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
    import { LOG, Ledger, askOrDefault, askText, complete, countLines, logged, record, requestedSchema, save, saveOrFail } from './shared.js';
    ${top.join('\n')}
    export function ${name}(mcp: McpServer): void {
      const server = mcp.server;
      mcp.registerTool('${name}', {}, async () => {
        const seen: string[] = [];
        let last = 'start';${body}${leave}
      });
      mcp.registerTool('${name}-state', {}, () => ({ content: [{ type: 'text', text: JSON.stringify([${state}]) }] }));
    }`.replace(/^ +/gm, '');
}

/** The source of each tool's module, by the tool's name. */
export function generateTools(seed, count) {
  const samples = fc.sample(fc.tuple(block, block), { seed, numRuns: count, unbiased: true });
  return Object.fromEntries(samples.map((blocks, index) => [`tool${index}`, printTool(`tool${index}`, blocks)]));
}

export const SHARED = `import { appendFileSync } from 'node:fs';
import { appendFile, readFile } from 'node:fs/promises';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';

export const LOG = 'effects.log';
export const requestedSchema = { type: 'object' as const, properties: { text: { type: 'string' as const } } };

export function record(line: string): void {
  appendFileSync(LOG, line + '\\n');
}
export async function save(line: string): Promise<void> {
  await appendFile(LOG, line + '\\n');
}
export async function saveOrFail(line: string): Promise<void> {
  await save(line);
  if (line.length % 3 === 0) throw new Error('disk full');
}
export async function countLines(lane: string): Promise<number> {
  return (await readFile(LOG, 'utf8')).split(lane + ' ').length;
}
export async function logged(lane: string, work: () => Promise<void>): Promise<void> {
  record(lane + ' enter');
  try {
    await work();
  } finally {
    record(lane + ' leave');
  }
}
export async function askText(server: Server, message: string): Promise<string> {
  const { action, content } = await server.elicitInput({ message, requestedSchema });
  if (action === 'cancel') throw new Error('cancelled');
  return String(content?.text ?? action);
}
export async function askOrDefault(server: Server, message: string): Promise<string> {
  try {
    return await askText(server, message);
  } catch {
    return 'default';
  }
}
export async function complete(server: Server, text: string): Promise<string> {
  const { content } = await server.createMessage({
    messages: [{ role: 'user', content: { type: 'text', text } }],
    maxTokens: 5,
  });
  return content.type === 'text' ? content.text : '';
}
export class Ledger {
  private entries: number[] = [];
  private lastId = 0;
  add(amount: number): void {
    this.entries.push(amount);
  }
  balance(): number {
    return this.entries.reduce((sum, each) => sum + each, 0);
  }
  nextId(): number {
    return ++this.lastId;
  }
}
`;
