// A fixture with a `calls.json` is played before and after its migration. The untouched server gives the expected value.
//
// calls.json: `http` and `stdio` name the file to start. `steps` are calls, each `as` some client; `clients` gives their
// headers, capabilities and roots. A step may have `answers`, and the server may log its effects to $EFFECTS.
// `handles` lists the tools that should gain one, and `refused` headers that must not get in.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import { FIXTURES, compile, copyProject, migrate, transpile } from './helpers/project.js';
import { withNumberedIds } from './helpers/numbered-ids.js';
import { connect, lacksRedis, startHttp, startRedis, stdio } from './helpers/servers.js';

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined);
const cases = ['entry', 'handles', 'initialize', 'mrtr', 'retire-2025']
  .flatMap((transform) => readdirSync(join(FIXTURES, transform)).map((name) => `${transform}/${name}`))
  .map((name) => ({
    name,
    calls: readJson(join(FIXTURES, name, 'calls.json')),
    options: readJson(join(FIXTURES, name, 'options.json')) ?? {},
  }))
  .filter(({ calls }) => calls);

async function play(era, endpoint, { steps, clients = {}, legacyPath }, send = globalThis.fetch) {
  const parties = new Map();
  const target = era === '2025' && legacyPath ? { url: endpoint.url.replace('/mcp', legacyPath) } : endpoint;
  const seen = [];
  // The 2026 client words every error from server/discover as a failed negotiation, so that one is read off the wire.
  let discovery;
  const fetch = async (url, init) => {
    const response = await send(url, init);
    if (new Headers(init?.headers).get('mcp-method') === 'server/discover') discovery = response.clone();
    return response;
  };
  for (const { call, prompt, read, arguments: args, answers, as: name = 'a' } of steps) {
    try {
      if (!parties.has(name)) parties.set(name, await connect(era, target, { name, fetch, ...clients[name] }));
      const party = Object.assign(parties.get(name), { answers: [...(answers ?? [])], questions: [] });
      const { content, structuredContent, messages, contents } = await (call
        ? party.result(call, args, answers)
        : prompt
          ? party.client.getPrompt({ name: prompt, arguments: args })
          : party.client.readResource({ uri: read }));
      const { questions, client } = party;
      seen.push({ content, structuredContent, messages, contents, questions, instructions: client.getInstructions() });
    } catch (error) {
      const sent = /negotiation failed/.test(error.message) && discovery?.ok && (await discovery.json()).error;
      seen.push({ refused: kindOf(sent || error) });
    }
  }
  const { tools } = (await parties.get('a')?.client.listTools()) ?? { tools: [] };
  await Promise.all([...parties.values()].map(({ client }) => client.close()));
  const withHandle = tools.filter(({ inputSchema }) => inputSchema.properties?.handle).map(({ name }) => name);
  return { seen, withHandle, tools: tools.map(({ name }) => name).filter((name) => name !== 'create_handle') };
}

/** The HTTP status or the JSON-RPC code, which the two clients keep in different places. */
function kindOf({ code, data, message }) {
  if (/-32022|protocol version/i.test(message)) return 'version';
  const number = data?.status ?? (typeof code === 'number' ? code : Number(/\b[45]\d\d\b/.exec(message)?.[0]));
  return number === -32002 ? -32602 : number || message;
}

function inTurn(replicas) {
  let sent = 0;
  return (_url, init) => fetch(replicas[sent++ % replicas.length].url, init);
}

/** A client that probes for 2026 and then falls back, on one pipe. */
async function fallBack(project, entry) {
  const child = spawn(process.execPath, [entry], { cwd: project, env: {} });
  const lines = createInterface({ input: child.stdout });
  const send = async (method, params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`);
    const [line] = await Promise.race([once(lines, 'line'), once(child, 'exit')]);
    return JSON.parse(line).result;
  };
  try {
    await send('server/discover', {
      _meta: {
        'io.modelcontextprotocol/protocolVersion': '2026-07-28',
        'io.modelcontextprotocol/clientCapabilities': {},
      },
    });
    await send('initialize', {
      protocolVersion: '2025-11-25',
      capabilities: {},
      clientInfo: { name: 'a', version: '1' },
    });
    return (await send('tools/list', {})).tools.map(({ name }) => name);
  } finally {
    child.kill();
  }
}

describe.each(cases)('$name', ({ name, calls, options }) => {
  test.skipIf(options.store === 'redis' && lacksRedis(name))('serves both eras as it served 2025', async () => {
    const project = copyProject(join(FIXTURES, name, 'input'));
    const MCP_STATE_SECRET = 'a secret that the replicas of one test share';
    const env = options.store === 'redis' ? { MCP_STATE_URL: (await startRedis()).url, MCP_STATE_SECRET } : {};
    const transports = ['http', 'stdio'].filter((each) => calls[each]);
    const run = async (era, transport) => {
      const EFFECTS = join(project, `${era}-${transport}.log`);
      writeFileSync(EFFECTS, '');
      const result = await runOn(era, transport, { ...env, EFFECTS });
      return withNumberedIds({ ...result, effects: readFileSync(EFFECTS, 'utf8') });
    };
    const runOn = async (era, transport, variables) => {
      if (transport === 'stdio') return play(era, stdio(project, calls.stdio, variables), calls);
      const server = await startHttp(project, calls.http, variables);
      const replicas = [server];
      if (options.store === 'redis' && era === '2026') replicas.push(await startHttp(project, calls.http, variables));
      const result = await play(era, server, calls, replicas.length > 1 ? inTurn(replicas) : undefined);
      for (const headers of era === '2026' ? (calls.refused ?? []) : [])
        await expect(connect(era, server, { headers })).rejects.toThrow(/40[13]/);
      await Promise.all(replicas.map(({ kill }) => kill()));
      return result;
    };

    transpile(project);
    const before = await Promise.all(transports.map((transport) => run('2025', transport)));
    expect(before[0].seen[0]).not.toHaveProperty('refused');
    const { findings } = await migrate(project, options);
    expect(findings.filter(({ severity }) => severity === 'blocker')).toEqual([]);
    if (existsSync(join(project, 'tsconfig.json'))) compile(project);

    for (const [index, transport] of transports.entries()) {
      const [legacy, modern] = await Promise.all([run('2025', transport), run('2026', transport)]);
      expect(modern).toEqual({ ...before[index], withHandle: calls.handles ?? [] });
      if (options.legacy === 'reject')
        expect(new Set(legacy.seen.map(({ refused }) => refused))).toEqual(new Set(['version']));
      else expect(legacy).toEqual(before[index]);
      if (transport === 'stdio' && !options.legacy)
        expect(await fallBack(project, calls.stdio)).toEqual(before[index].tools);
    }
  });
});
