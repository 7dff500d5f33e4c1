// Random tools for the test of asks. Each arbitrary gives a function that prints code in a scope.
// A tool has state of its own, a `-state` tool that shows it, and a `-rival` tool that changes it between rounds.
import fc from 'fast-check';

const pick = (...printers) => fc.constantFrom(...printers);
const combine = (parts, print) => fc.tuple(...parts).map((made) => (scope) => print(scope, ...made));
const often = (weight, arbitrary) => ({ weight, arbitrary });

const plainValue = pick(
  () => 'last',
  () => `'x'`,
  () => 'randomUUID()',
  () => 'String(total)',
  () => 'String(++total)',
  ({ via }) => `String(${via('stats')}.count)`,
  ({ via }) => `String(${via('items')}.length)`,
  () => 'items.join().slice(-2)',
  () => '[...names.keys()].join()',
  ({ via }) => `(${via('names')}.get('k') ?? 'none')`,
  () => `String(names.has('rival'))`,
  () => 'String(ledger.balance)',
  ({ fn }) => `String(ledger.${fn.nextId}())`,
  ({ fn }) => `String(await ${fn.countLines}())`,
  () => 'rows.map((row) => row.n).join()',
  () => `String(rows.filter((row) => row.n > 1).length)`,
  () => 'JSON.stringify({ stats, more: [items] })',
  () => 'String(Object.values(stats)[0])',
);

/** What only a held ask can get right, mixed with forms that look like it. */
function awkward(ask) {
  const around = (print) => combine([ask], (scope, each) => print(scope, `last = ${each(scope)};`, scope.name('it')));
  return fc.oneof(
    around((_scope, asks) => `tick(); ${asks}`),
    around(
      (_scope, asks, it) => `const ${it} = query(TOOL); ${it}.where(last); ${asks} if (last !== 'no') await ${it};`,
    ),
    around(
      ({ via }, asks, it) => `const ${it} = ${via('stats')}; ${it}.count++; ${asks} seen.push(String(${it}.count));`,
    ),
    around((_scope, asks, it) => `const ${it} = rows.at(-1)!; ${asks} ${it}.n += 10;`),
    around((_scope, asks, it) => `const ${it} = rows.find((row) => row.n > 0); ${asks} seen.push(\`\${${it}?.n}\`);`),
    around((_scope, asks, it) => `const ${it} = rows.at(-1)!; ${asks} seen.push(String(rows.indexOf(${it})));`),
    around((_scope, asks, it) => `const ${it} = { n: 1 }; rows.push(${it}); ${asks} ${it}.n = 7;`),
    around((_scope, asks, it) => `const { count: ${it} } = stats; ${asks} seen.push(String(${it} === stats.count));`),
    around((_scope, asks, it) => `const ${it} = [...items]; ${asks} seen.push(${it}.join());`),
    around(({ fn }, asks, it) => `const ${it} = ${fn.countLines}(); seen.push(String(await ${it})); ${asks}`),
    around(({ fn }, asks) => `${fn.noteBoth}(seen, last); ${asks}`),
    around(
      (_scope, asks) => `if (busy) throw new Error('busy'); busy = true; try { ${asks} } finally { busy = false; }`,
    ),
    around((_scope, asks, it) => `const ${it} = await mutex.acquire(); try { ${asks} } finally { ${it}(); }`),
    around((_scope, asks, it) => `for (const ${it} of rows.slice(0, 2)) { ${asks} ${it}.n++; }`),
    around((_scope, asks, it) => `for (const ${it} of shortList) { ${asks} shortList.pop(); seen.push(${it}); }`),
    around(({ fn }, asks) => `await ${fn.inTurn}(async () => { ${asks} });`),
  );
}

const { block } = fc.letrec((tie) => {
  const ask = fc.oneof(
    combine([plainValue], (scope, value) => `(await ${scope.fn.askText}(server, ${value(scope)}))`),
    combine([plainValue], (scope, value) => `(await ${scope.fn.askOrDefault}(server, ${value(scope)}))`),
    combine(
      [plainValue],
      (scope, value) => `(await ${scope.fn.complete}(server, ${value(scope)}).then((s) => s + '!'))`,
    ),
  );
  const value = fc.oneof(often(4, plainValue), often(1, ask));
  const withValue = (print) => combine([value], (scope, each) => print(scope, each(scope)));
  const simple = fc.oneof(
    often(
      4,
      combine([ask], (scope, each) => `last = ${each(scope)};`),
    ),
    often(
      2,
      combine([plainValue], (scope, each) => {
        const name = scope.name('reply');
        return `const ${name} = await server.elicitInput({ message: ${each(scope)}, requestedSchema });
          last = String(${name}.content?.text ?? ${name}.action);`;
      }),
    ),
    often(3, awkward(ask)),
    withValue((_scope, each) => `last = ${each};`),
    withValue((_scope, each) => `seen.push(${each});`),
    withValue(({ fn }, each) => `${fn.record}(${each});`),
    withValue(({ fn }, each) => `await ${fn.saveOrFail}(${each});`),
    withValue(({ via }, each) => `${via('items')}.push(${each});`),
    withValue((_scope, each) => `names.set('k', ${each});`),
    combine([plainValue], (scope, each) => `total += ${each(scope)}.length;`),
    withValue(({ fn }, each) => `ledger.${fn.add}(${each}.length);`),
  );
  const inner = (print) =>
    combine([tie('block'), tie('block'), plainValue], (scope, a, b, test) =>
      print(scope, a(scope), b(scope), test(scope)),
    );
  const statement = fc.oneof(
    { maxDepth: 1, depthIdentifier: 'block' },
    often(9, simple),
    often(
      1,
      inner((_scope, a, b, test) => `if (${test}.length % 2 === 0) { ${a} } else { ${b} }`),
    ),
    often(
      1,
      inner(({ name }, a, _b, _test, i = name('i')) => `for (let ${i} = 0; ${i} < 2; ${i}++) { ${a} }`),
    ),
    often(
      1,
      inner((_scope, a, b) => `try { ${a} } catch (error) { seen.push((error as Error).message); ${b} }`),
    ),
    often(
      1,
      inner(({ fn }, a) => `await ${fn.audited}(async () => { ${a} });`),
    ),
  );
  const list = fc.array(statement, { minLength: 1, maxLength: 3 });
  return { block: list.map((all) => (scope) => all.map((each) => each(scope)).join('\n')) };
});

const NAMES = 'record saveOrFail countLines askText askOrDefault complete nextId add noteBoth inTurn audited'.split(
  ' ',
);
const MISLEADING =
  'getLine findOrFail deleteAll readText isReady resolveText peekId lookUp formatBoth toList describe'.split(' ');

function printTool(name, body, isDisguised) {
  const fn = Object.fromEntries(NAMES.map((each, index) => [each, isDisguised ? MISLEADING[index] : each]));
  let count = 0;
  const copies = [(it) => `({ ...{ ${it} } }).${it}`, (it) => `[${it}][0]!`, (it) => `same(${it})`];
  const via = (it) => (isDisguised ? copies[(it.length + count) % 3](it) : it);
  return `import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { appendFile, readFile } from 'node:fs/promises';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { Mutex, query, ticker } from 'odd-library';

const TOOL = '${name}';
const requestedSchema = { type: 'object' as const, properties: { text: { type: 'string' as const } } };
const say = (text: string) => ({ content: [{ type: 'text' as const, text }] });
const same = <T,>(value: T): T => value;
const [mutex, tick] = [new Mutex(), ticker(TOOL)];
let total = 0;
let busy = false;
let lastJob: Promise<unknown> = Promise.resolve();
const stats = { count: 0 };
const items: string[] = [];
const shortList = ['a', 'b', 'c'];
const rows = [{ n: 1 }, { n: 2 }];
const names = new Map<string, string>();
class Ledger {
  private sum = 0;
  private id = 0;
  get balance() { return this.sum; }
  ${fn.add}(amount: number) { this.sum += amount; }
  ${fn.nextId}() { return ++this.id; }
}
const ledger = new Ledger();

function ${fn.record}(line: string) { appendFileSync(TOOL + '.log', line + '\\n'); }
function ${fn.noteBoth}(list: string[], line: string) { list.push(line); ${fn.record}(line); }
async function ${fn.saveOrFail}(line: string) {
  await appendFile(TOOL + '.log', line + '\\n');
  if (line.length === 3) throw new Error('Cannot save ' + line);
}
async function ${fn.countLines}() { return (await readFile(TOOL + '.log', 'utf8')).split('\\n').length; }
async function ${fn.askText}(server: Server, message: string) {
  const { action, content } = await server.elicitInput({ message, requestedSchema });
  if (action === 'cancel') throw new Error('Cancelled');
  return String(content?.text ?? action);
}
async function ${fn.askOrDefault}(server: Server, message: string) {
  try { return await ${fn.askText}(server, message); } catch { return 'default'; }
}
async function ${fn.complete}(server: Server, text: string) {
  const { content } = await server.createMessage({ messages: [{ role: 'user', content: { type: 'text', text } }], maxTokens: 9 });
  return content.type === 'text' ? content.text : '';
}
async function ${fn.audited}(work: () => Promise<void>) {
  ${fn.record}('start');
  try { await work(); } finally { ${fn.record}('end'); }
}
function ${fn.inTurn}(job: () => Promise<void>) {
  const result = lastJob.then(job);
  lastJob = result.catch(() => {});
  return result;
}

export function ${name}(mcp: McpServer): void {
  const { server } = mcp;
  mcp.registerTool('${name}', {}, async () => {
    const seen: string[] = [];
    let last = 'first' as string;
    ${body({ fn, via, name: (stem) => `${stem}${++count}` }).replace(/^\(/gm, ';(')}
    last = await ${fn.askText}(server, last);
    return say([last, ...seen].join('|'));
  });
  mcp.registerTool('${name}-rival', {}, () => {
    total += 100;
    stats.count += 100;
    items.push('r');
    names.set('k', 'r' + total).set('rival', '');
    rows[0]!.n++;
    if (rows.length < 4) rows.push({ n: 0 });
    ledger.${fn.add}(100);
    ${fn.record}('rival');
    return say('');
  });
  mcp.registerTool('${name}-state', {}, () => say(JSON.stringify([total, busy, stats, items, shortList, rows, [...names], ledger])));
}
`;
}

/** By name, the source of each tool. In disguise they do the same under misleading names, and through copies. */
export function generateTools(seed, count, isDisguised = false) {
  const bodies = fc.sample(block, { seed, numRuns: count });
  return Object.fromEntries(
    bodies.map((body, index) => [`tool${index}`, printTool(`tool${index}`, body, isDisguised)]),
  );
}

/** A package that the library table does not know. */
export const ODD_LIBRARY = {
  'package.json': '{ "name": "odd-library", "type": "module", "main": "index.js" }',
  'index.d.ts': `export class Mutex { acquire(): Promise<() => void> }
    export function ticker(tool: string): () => void;
    export function query(tool: string): PromiseLike<void> & { where(text: string): void };`,
  'index.js': `import { appendFileSync } from 'node:fs';
    export class Mutex {
      #last = Promise.resolve();
      acquire() {
        const before = this.#last;
        let release;
        this.#last = new Promise((resolve) => (release = resolve));
        return before.then(() => release);
      }
    }
    export const ticker = (tool) => () => appendFileSync(tool + '.log', 'tick\\n');
    export function query(tool) {
      const filters = [];
      const then = (resolve) => resolve(appendFileSync(tool + '.log', 'delete where ' + filters + '\\n'));
      return { where: (text) => void filters.push(text), then };
    }`,
};
