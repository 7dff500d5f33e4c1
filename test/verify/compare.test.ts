import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer as LegacyServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { McpServer } from '@modelcontextprotocol/server';
import { describe, expect, test } from 'vitest';
import { z as zod4 } from 'zod';
import { z as zod3 } from 'zod3';
import { diffOffers } from '../../src/verify/compare/offer.js';
import { diffSchemas } from '../../src/verify/compare/schema.js';
import { inCommonWords } from '../../src/verify/compare/wording.js';
import { findHandle } from '../../src/verify/script/handle.js';
import { maskTranscript } from '../../src/verify/script/mask.js';
import { conceal, environmentSecrets, reveal } from '../../src/verify/secrets.js';

const offerOf = (parts: object) => ({
  capabilities: {},
  tools: [],
  prompts: [],
  resources: [],
  resourceTemplates: [],
  ...parts,
});
const transcriptOf = (outcome: Record<string, unknown>) => ({
  offer: offerOf({}),
  steps: [{ step: '', fingerprint: '', questions: [], outcomes: [outcome], effects: {} }],
  updates: [],
});
const tool = (name: string, properties: object = {}, required: string[] = []) => ({
  name,
  inputSchema: { type: 'object', properties, required },
});

function shapeIn(z: any) {
  const bed = z.object({ row: z.string().describe('The row') });
  const plant = z.lazy(() => z.object({ shoots: z.array(plant) }));
  return {
    count: z.number().int().default(1),
    email: z.string().email(),
    note: z.string().min(1).nullish(),
    size: z.union([z.literal('small'), z.literal('large')]),
    spot: z.tuple([z.string(), z.number()]),
    prices: z.record(z.string(), z.number()),
    extras: z.object({}).passthrough(),
    tags: z.array(z.any()),
    from: bed,
    to: bed.describe('Where it goes'),
    plant,
    soil: z.discriminatedUnion('kind', [z.object({ kind: z.literal('clay') }), z.object({ kind: z.literal('loam') })]),
  };
}

async function listedBy(Server: any, z: any) {
  const server = new Server({ name: 'garden', version: '1.0.0' });
  const wrap = (shape: object) => (Server === McpServer ? z.object(shape) : shape);
  server.registerTool('plant', { inputSchema: wrap(shapeIn(z)), outputSchema: wrap({ ok: z.boolean() }) }, () => ({}));
  server.registerTool('rest', {}, () => ({}));
  server.registerPrompt('plan', { argsSchema: wrap({ season: z.string().default('spring') }) }, () => ({}));
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: 'test', version: '1.0.0' });
  await server.connect(far);
  await client.connect(near);
  return JSON.parse(JSON.stringify(offerOf({ ...(await client.listTools()), ...(await client.listPrompts()) })));
}

describe('schemas', () => {
  test.each([
    ['zod 3', zod3],
    ['zod 4', zod4],
  ])('of SDK 1 with %s equal those of SDK 2', async (_name, z) => {
    const differences = diffOffers(await listedBy(LegacyServer, z), await listedBy(McpServer, zod4), '2025', undefined);
    expect(differences.filter(({ harmless }) => !harmless)).toEqual([]);
  });

  test.each([
    [{ properties: { a: { description: 'A' } } }, { properties: { a: {} } }, '.properties.a.description'],
    [{ properties: { $schema: { type: 'string' } } }, { properties: {} }, '.properties.$schema'],
    [{ required: ['a', 'b'] }, { required: ['b'] }, '.required'],
    [{ enum: ['a', 'b'] }, { enum: ['a'] }, '.enum'],
    [{ format: 'email', pattern: 'x$' }, { format: 'email' }, '.pattern'],
    [{ default: { additionalProperties: false } }, { default: {} }, '.default.additionalProperties'],
    [{ additionalProperties: { type: 'number' } }, {}, '.additionalProperties'],
    [{ items: [{ type: 'string' }] }, { prefixItems: [{ type: 'number' }] }, '.prefixItems.0.type'],
    [{ items: { $ref: '#/$defs/a' }, $defs: { a: { maximum: 3 } } }, { items: { maximum: 4 } }, '.items.maximum'],
  ])('%j differs from %j', (before, after, place) => {
    expect(diffSchemas('', before, after).map((difference) => difference.place)).toEqual([place]);
  });
});

describe('the handle', () => {
  const before = [tool('add')];
  const add = tool('add', { handle: { type: 'string' } }, ['handle']);

  test('is a difference when a 2025 client sees it', () => {
    const after = offerOf({ tools: [add, tool('create_handle')] });
    const differences = diffOffers(offerOf({ tools: before }), after, '2025', undefined);
    expect(differences).toContainEqual(expect.objectContaining({ place: 'tool create_handle', transform: 'handles' }));
  });

  test('is never asked of a new tool that has nothing to do with the argument', () => {
    expect(findHandle([add, tool('wipe')], before)).toBeUndefined();
    expect(findHandle([add, tool('wipe'), tool('create_handle')], before)?.tool).toBe('create_handle');
  });

  test("is told from the server's own tool and argument of the same names", () => {
    const own = [add, tool('create_handle')];
    const added = tool('add', { handle: {}, state_handle: {} }, ['handle', 'state_handle']);
    expect(findHandle(own, own)).toBeUndefined();
    expect(findHandle([added, own[1], tool('create_state_handle')], own)).toEqual({
      tool: 'create_state_handle',
      argument: 'state_handle',
    });
  });
});

test('the old "resource not found" code is forgiven for 2025 clients only', () => {
  const missing = transcriptOf({ error: { code: -32002, message: 'MCP error -32002: Gone' } });
  expect(inCommonWords(missing, '2025').steps[0]?.outcomes).toEqual([{ error: { code: -32602, message: 'Gone' } }]);
  expect(inCommonWords(missing, '2026').steps[0]?.outcomes).toEqual([{ error: { code: -32002, message: 'Gone' } }]);
});

test('masks hide what they name, and can be applied again', () => {
  const script = { steps: [{ mask: { patterns: ['m\\w+'] } }], mask: { fields: ['order.id'] } };
  const once = maskTranscript(transcriptOf({ result: { id: 1, order: [{ id: 2 }], text: 'in may' } }), script);
  expect(once.steps[0]?.outcomes).toEqual([{ result: { id: 1, order: [{ id: '<masked>' }], text: 'in <masked>' } }]);
  expect(maskTranscript(once, script)).toEqual(once);
});

test('an environment value that is no longer set matches any text', () => {
  const resources = (uri: string) => offerOf({ resources: [{ uri }] });
  expect(diffOffers(resources('file://<env DATA>/a'), resources('file:///srv/data/a'), '2025', undefined)).toEqual([]);
  expect(diffOffers(resources('file://<env DATA>/a'), resources('file:///srv/data/b'), '2025', undefined)).toHaveLength(
    2,
  );
});

test('a secret is concealed inside JSON text too', () => {
  const env = { SIGNING_KEY: 'first line\nsecond "line"' };
  const secrets = new Map(environmentSecrets(env, 'all'));
  const saved = conceal(JSON.stringify(env), secrets);
  expect(saved).toBe('{"SIGNING_KEY":"<env SIGNING_KEY, in JSON>"}');
  expect(reveal(saved, secrets)).toBe(JSON.stringify(env));
});
