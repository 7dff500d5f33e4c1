import { describe, expect, test } from 'vitest';
import { describeUnknown } from '../../src/analysis/flow/answer.js';
import { findAll, functionName, isFunction, isInvocation, nameOf } from '../../src/analysis/syntax/syntax.js';
import { modelOf } from '../helpers/models.js';

const HEAD = `import { McpServer } from '@modelcontextprotocol/server';
  import lib from 'lib';
  function a(given) {}
  function b() {}`;

function shown(value) {
  if (value.kind === 'external') return `${value.module}:${value.path}`;
  if (value.kind === 'function') return functionName(value.node) ?? 'function';
  if (value.kind === 'string') return `'${value.node.text}'`;
  return value.kind === 'instance' ? `new ${nameOf(value.node)}` : value.kind;
}

const reasons = (unknowns) => [...new Set(unknowns.map(({ reason }) => `?${reason}`))];

async function open(code, files = {}) {
  const { flow } = await modelOf({ 'server.ts': `${HEAD}\n${code}`, ...files });
  const nodes = [...flow.files].flatMap((file) => findAll(file, () => true));
  const probe = nodes.find((node) => isInvocation(node) && node.expression.getText() === 'probe')?.arguments[0];
  const a = nodes.find((node) => isFunction(node) && nameOf(node) === 'a');
  return { flow, probe, a };
}

/** The values and then the unknowns of the argument of `probe()`. */
async function traced(code, files) {
  const { flow, probe } = await open(code, files);
  const { values, unknowns } = flow.trace(probe);
  return [...values.map(shown), ...reasons(unknowns)].join(' ');
}

// Each form carries the function `a` to the place marked `$`.
const FORMS = [
  ['a variable', 'let x; x = a; $(x)'],
  ['a choice', 'const x = null ?? (1 ? a : undefined); $(x)'],
  ['a parameter', 'function f(x) { $(x) } f(a);'],
  ['a default', 'function f({ x = a } = {}) { $(x) } f();'],
  ['a result', 'const f = async () => a; $(await f())'],
  ['a returned argument', 'const same = (x) => x; same(b); $(same(a))'],
  ['a property', 'const o = { x: a, y: b }; $(o.x)'],
  ['a later property', 'const o = {}; function fill(p) { p.x = a; p.y = b; } fill(o); $(o.x)'],
  ['a computed property', 'const o = {}; o[String(1)] = a; $(o.x)'],
  ['a spread object', 'const o = { ...{ x: a, y: b } }; $(o.x)'],
  ['a spread that is overridden', 'const o = { ...{ x: b }, x: a }; $(o.x)'],
  ['the rest of an object', 'const { y, ...rest } = { x: a, y: b }; $(rest.x)'],
  ['a getter', 'const o = { get x() { return a; } }; $(o.x)'],
  ['Object.assign', 'const o = {}; Object.assign(o, { x: a }, { y: b }); $(o.x)'],
  ['the result of Object.assign', '$(Object.assign({}, ...[{ x: a }]).x)'],
  ['Object.defineProperty', "const o = {}; Object.defineProperty(o, 'x', { value: a }); $(o.x)"],
  ['Object.entries', 'for (const [key, x] of Object.entries({ x: a })) $(x)'],
  ['Object.fromEntries', "$(Object.fromEntries([['x', a]]).x)"],
  ['a position in an array', 'const [, x] = [b, a]; $(x)'],
  ['push', 'const all = []; all.push(a); all.forEach((x) => $(x));'],
  ['filter, map and find', '$([{ x: a, y: b }].filter(Boolean).map((o) => o.x).find(() => true))'],
  ['a spread array', 'const all = [...new Set([a])]; $(all[0])'],
  ['a Map', "const m = new Map(); m.set('x', a); m.set('y', b); $(m.get('x'))"],
  ['a loop over a Map', 'for (const [key, x] of new Map([[b, a]])) $(x)'],
  ['the keys of a Map', 'for (const x of new Map([[a, b]]).keys()) $(x)'],
  ['then', 'Promise.resolve(a).then((x) => $(x));'],
  ['Promise.all', 'const [x] = await Promise.all([a, b]); $(x)'],
  ['rest arguments', 'function g(y, x) { $(x) } function f(...all) { g(...all); } f(b, a);'],
  ['arguments', 'function g(y, x) { $(x) } function f() { g.apply(null, arguments); } f(b, a);'],
  ['call', 'function f(x) { $(x) } f.call(b, a);'],
  ['bind', 'function f(x) { $(x) } f.bind(null, a)();'],
  ['`this` in call', 'function f() { $(this.x) } f.call({ x: a });'],
  ['`this` in apply', 'function f() { $(this.x) } f.apply({ x: a }, []);'],
  ['`this` in bind', 'function f() { $(this.x) } f.bind({ x: a })();'],
  ['`this` in a copied method', 'const mixin = { f() { $(this.x) } }; ({ ...mixin, x: a }).f();'],
  ['a field', 'class C { constructor(private x) {} f() { $(this.x) } } new C(a);'],
  ['a static field', 'class C { static x = a; y = b; } $(C.x)'],
  ['a base class', 'class B { constructor(x) { this.x = x; } } class C extends B {} $(new C(a).x)'],
  ['an override', 'abstract class B { f() { $(this.x) } } class C extends B { x = a; }'],
  ['super', 'class B { f() { return a; } } class C extends B { f() { $(super.f()); return b; } }'],
  ['a mixin on a prototype', 'class C {} Object.assign(C.prototype, { x: a }); $(new C().x)'],
  [
    'a compiled async function',
    'function f(x) { return __awaiter(this, [x], 0, function* (y) { $(yield y) }); } f(a);',
  ],
  [
    'AsyncLocalStorage',
    "import { AsyncLocalStorage } from 'node:async_hooks'; const s = new AsyncLocalStorage(); s.run({ x: a }, b); $(s.getStore().x)",
  ],
  [
    're-exports',
    "import * as all from './barrel.js'; all.y.keep(a); $(all.y.kept())",
    {
      'barrel.js': "export * from './names.js';",
      'names.js': "export { default as y } from './box.js';",
      'box.js': 'let x; export default { keep(y) { x = y; }, kept: () => x };',
    },
  ],
  [
    'CommonJS',
    "const { keep } = require('./box.cjs'); keep(a); $(require('./box.cjs').x)",
    { 'box.cjs': 'exports.keep = (x) => { exports.x = x; };' },
  ],
];

describe.each(FORMS)('%s', (_, code, files) => {
  test('is followed in both directions', async () => {
    const { flow, probe, a } = await open(code.replace('$(', 'probe('), files);
    expect(flow.trace(probe).values.map(shown)).toEqual(['a']);
    expect(flow.trace(probe).unknowns).toEqual([]);
    expect(flow.traceUses(flow.trace(a).values[0]).values).toContain(probe);
  });
});

describe('what cannot be seen is an unknown', () => {
  test.each([
    ["a library's argument", 'lib.on((event) => probe(event.data));', '?outside-caller'],
    ['one caller of two', 'function f(x) { probe(x) } f(a); lib.on(f);', 'a ?outside-caller'],
    ['a method of an object that a library holds', 'lib.use({ f(x) { probe(x) } });', '?outside-caller'],
    ["a method of a library's subclass", 'class C extends lib.Base { f(x) { probe(x) } }', '?outside-caller'],
    ['a parameter of an export', 'export function f(x) { probe(x) }', '?outside-caller'],
    ['`this` in a callback', 'lib.on(function () { probe(this) });', '?outside-caller'],
    ['a table that a library fills', 'const o = { x: a }; lib.merge(o); probe(o.x)', 'a ?changed-outside'],
    ['a module that is chosen later', 'probe((await import(lib.path)).x)', '?unread-import'],
    ['an error', 'try { a(); } catch (error) { probe(error) }', '?thrown'],
    ['a generator', 'function* all() { yield a; } for (const x of all()) probe(x)', '?unsupported'],
    ['a pattern that assigns', 'let x; [x] = [a]; probe(x)', '?unsupported'],
  ])('%s', async (_, code, expected) => expect(await traced(code)).toBe(expected));

  test('and has words for a finding', async () => {
    const { flow, probe } = await open('lib.on((event) => probe(event.data));');
    expect(flow.trace(probe).unknowns.map(describeUnknown)).toEqual([
      '`event` is supplied by code outside the project',
    ]);
  });

  test('as is a helper that mixes all kinds of data, which still hands on functions', async () => {
    const calls = Array.from({ length: 30 }, (_, index) => `log({ n: ${index} }); log('${index}');`).join('\n');
    const answer = await traced(`function log(x) { probe(x) } ${calls} log(a);`);
    expect(answer).toMatch(/^a .* \?mixed$/);
  });
});

describe('what can be seen has no unknown', () => {
  test.each([
    ['nothing', 'function never(x) { probe(x) } never(undefined);', ''],
    ['a primitive', 'probe(`${a}`.trim().length + 1)', 'primitive'],
    ["a package's object", 'for (const row of (await lib.query()).rows) probe(row.id)', 'lib:query().rows[].id'],
    ['a compiled import', "const x = __importDefault(require('x')); probe(x.default.json())", 'x:json()'],
    ['an object that is only logged', 'const o = { x: a }; console.log(o); probe(o.x)', 'a'],
    [
      "a handler's arguments",
      "new McpServer({}).registerTool('t', { inputSchema: {} }, ({ items }) => probe(items[0]));",
      'data',
    ],
    ["a handler's context", "new McpServer({}).registerTool('t', {}, (ctx) => probe(ctx));", 'sdk:Context'],
    ['a type in code that nothing runs', 'function never(x: McpServer) { probe(x) }', 'sdk:McpServer()'],
  ])('%s', async (_, code, expected) => expect(await traced(code)).toBe(expected));

  test('a table with hundreds of rows is kept whole', async () => {
    const rows = Array.from({ length: 300 }, (_, index) => `{ name: 't${index}', run: a }`);
    const { flow, probe } = await open(`for (const row of [${rows}]) probe(row.name)`);
    expect(flow.traceStrings(probe).values).toHaveLength(300);
    expect(flow.traceStrings(probe).unknowns).toEqual([]);
  });
});

describe('the callers of a function', () => {
  test.each([
    ['are all known', 'const table = { a, b }; table.a(1); table.b(2); a.call(null, 3);', 'table.a(1) a.call(null, 3)'],
    ['may be in a package', 'a(1); lib.on({ hooks: [a] });', 'a(1) ?escapes'],
    ['may be a built-in', '[1].forEach(a);', '?escapes'],
    ["may be on a package's object", 'lib.make().onclose = a;', '?escapes'],
    ['may be behind an untraced call', 'lib.on((next) => next(a));', '?escapes'],
    ['may be users of the package', 'export { a };', '?exported'],
  ])('%s', async (_, code, expected) => {
    const { flow, a } = await open(code);
    const { values, unknowns } = flow.traceCallers(a);
    expect([...values.map((call) => call.getText()), ...reasons(unknowns)].join(' ')).toBe(expected);
  });
});

test('a replaced method of a package is a callee beside the original', async () => {
  const { flow, probe } = await open('const s = new McpServer({}); s.registerTool = a; probe(s.registerTool())');
  expect(flow.traceCallees(probe).values.map(shown)).toEqual(['a', 'sdk:McpServer().registerTool']);
});
