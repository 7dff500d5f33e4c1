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
