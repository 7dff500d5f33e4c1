// The parts of small HTTP servers, for tests of what `entry` proves.
import { makeProject } from './project.js';

export const IMPORTS = `import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { isInitializeRequest } from '@modelcontextprotocol/sdk/types.js';
import express from 'express';
`;

export const BUILD = `
function build(team) {
  const server = new McpServer({ name: 'teams', version: '1.0.0' });
  server.registerTool('team', {}, () => ({ content: [{ type: 'text', text: String(team) }] }));
  return server;
}
`;

/** An Express server with sessions. Each option is code for one place in it. */
export function withSessions({ head = '', before = '', top = '', opening = '', options = '', made = '', connect }) {
  return `${IMPORTS}${head}${BUILD}
const transports = new Map();
const app = express();
app.use(express.json());
${before}
app.post('/mcp', async (req, res) => {
  ${top}
  let transport = transports.get(req.get('mcp-session-id'));
  if (!transport) {
    if (!isInitializeRequest(req.body)) return res.status(400).end();
    ${opening}
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => randomUUID(),
      onsessioninitialized: (id) => transports.set(id, transport),
      ${options}
    });
    ${made}
    ${connect ?? "await build(req.get('x-team')).connect(transport);"}
  }
  await transport.handleRequest(req, res, req.body);
});
app.listen(Number(process.env.PORT), '127.0.0.1');
`;
}

/** An Express server with only HTTP+SSE. */
export function withStream({ before = '', stream = '', messages = '' }) {
  return `${IMPORTS}${BUILD}
const needsKey = (req, res, next) => (req.get('x-key') ? next() : res.sendStatus(401));
const streams = new Map();
const app = express();
${before}
app.get('/sse', ${stream} async (req, res) => {
  const transport = new SSEServerTransport('/messages', res);
  streams.set(transport.sessionId, transport);
  await build().connect(transport);
});
app.post('/messages', ${messages} (req, res) => streams.get(req.query.sessionId).handlePostMessage(req, res));
app.listen(Number(process.env.PORT), '127.0.0.1');
`;
}

export function projectOf(files, dependencies = { express: '^5.1.0' }) {
  const manifest = { type: 'module', dependencies: { '@modelcontextprotocol/sdk': '^1.25.0', ...dependencies } };
  return makeProject({
    'package.json': JSON.stringify(manifest),
    ...(typeof files === 'string' ? { 'index.js': files } : files),
  });
}

const ID_HELPER = `function idOf(req) {
  const given = req.headers['mcp-session-id'];
  if (Array.isArray(given)) return given[0] ?? null;
  return typeof given === 'string' && given.length > 0 ? given : null;
}`;

/** Session code as servers commonly write it. */
export const PLUMBING = {
  'a helper that gives the session id, and a refusal of an unknown one': withSessions({
    head: ID_HELPER,
    top: `const id = idOf(req);
  if (id) {
    const known = transports.get(id);
    if (!known) return res.sendStatus(404);
    return known.handleRequest(req, res, req.body);
  }`,
  }),
  'a test of the session that only a GET meets': withSessions({
    top: "const id = req.get('mcp-session-id');\n  if (req.method === 'GET' && !id) return res.sendStatus(405);",
  }),
  'a helper that calls itself with the session id': withSessions({
    head: 'function first(id) { return Array.isArray(id) ? first(id[0]) : id; }',
    opening: "if (first(req.get('mcp-session-id'))) return res.sendStatus(404);",
  }),
  'a batch that may open a session': withSessions({
    opening: `const batch = Array.isArray(req.body) ? req.body : [req.body];
    if (!batch.some((each) => each.jsonrpc === '2.0' && isInitializeRequest(each))) return res.sendStatus(400);`,
  }),
  'an id from chance and the clock': withSessions({}).replace(
    'randomUUID(),',
    "'s-' + Date.now().toString(36) + Math.random().toString(36).slice(2),",
  ),
  "a server's hooks that log and forget its session": withSessions({
    opening: 'const id = randomUUID();',
    connect: `const server = build(req.get('x-team'));
    server.server.oninitialized = () => console.error(id);
    server.server.onclose = () => transports.delete(id);
    await server.connect(transport);`,
  }).replace('() => randomUUID()', '() => id'),
  'time stamps, a sweep of idle sessions, a health reply and a shutdown that closes them': withSessions({
    before: `const seen = new Map();
const count = () => transports.size;
app.get('/health', (req, res) => { const sessions = count(); res.json({ sessions, ids: [...transports.keys()] }); });
setInterval(() => {
  let closed = 0;
  for (const [id, time] of seen) {
    if (Date.now() - time < 9000) continue;
    transports.get(id)?.close();
    seen.delete(id);
    closed++;
  }
  if (closed > 0) console.error(closed, transports.size);
}, 1000);
process.on('SIGINT', async () => {
  await Promise.all([...transports.values()].map((each) => each.close()));
  transports.forEach((each) => each.close());
  process.exit(0);
});`,
  }).replace('transports.set(id, transport),', '{ transports.set(id, transport); seen.set(id, Date.now()); },'),
  "a timer of the session's own": withSessions({
    made: 'const idle = setTimeout(() => transport.close(), 9000).unref(); transport.onclose = () => clearTimeout(idle);',
  }),
  'a stream with a heartbeat, whose messages name it in several ways or not at all': withStream({
    before: 'app.use(express.json());',
  })
    .replace('  await build()', '  setInterval(() => res.write(`event: beat\\ndata: ${Date.now()}\\n\\n`), 9000);\n$&')
    .replace(
      /\(req, res\) => streams\.get.*/,
      `async (req, res) => {
  let id = req.headers['x-mcp-session-id'];
  if (!id) id = req.query.sessionId ?? req.body?.sessionId;
  if (streams.size === 0) return res.sendStatus(400);
  const transport = streams.get(id) ?? streams.values().next().value;
  await transport.handlePostMessage(req, res, req.body);
});`,
    ),
};

/** One server for all streams, whose route gives it an `onclose`. */
export function withSharedServer(onclose) {
  return withStream({ before: 'const server = build().server;' }).replace(
    'await build().connect(transport);',
    `await server.connect(transport);\n  server.onclose = async () => { ${onclose} };`,
  );
}
