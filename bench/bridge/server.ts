// One tool on SDK 1 behind a bridge, on the transport that the first argument names.
import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { z } from 'zod';
import { bridgeHttp } from '../../src/support/bridge/bridge-http.js';
import { bridgeStdio } from '../../src/support/bridge/bridge-stdio.js';

const kind = process.argv[2];

function build(): McpServer {
  const server = new McpServer({ name: 'bench', version: '1.0.0' });
  server.registerTool('echo', { inputSchema: { text: z.string() } }, ({ text }) => ({
    content: [{ type: 'text', text }],
  }));
  // The server reports its own time, since stdio leaves no other channel.
  server.registerTool('cpu', {}, () => {
    const { user, system } = process.cpuUsage();
    return { content: [{ type: 'text', text: String(user + system) }] };
  });
  return server;
}

if (kind === 'stdio') {
  // A 2025 client is measured on a process with no bridge at all.
  if (process.env.BRIDGED) bridgeStdio();
  await build().connect(new StdioServerTransport());
} else {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();
  const streams = new Map<unknown, SSEServerTransport>();
  const app = express().use(express.json());
  app.all('/mcp', async (req, res) => {
    let transport = sessions.get(req.get('mcp-session-id'));
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: kind === 'stateless' ? undefined : randomUUID,
        onsessioninitialized: (id): void => void sessions.set(id, transport!),
      });
      await build().connect(transport);
    }
    await transport.handleRequest(req, res, req.body);
  });
  app.get('/sse', (_req, res) => {
    const transport = new SSEServerTransport('/messages', res);
    streams.set(transport.sessionId, transport);
    return build().connect(transport);
  });
  app.post('/messages', (req, res) => streams.get(req.query.sessionId)!.handlePostMessage(req, res, req.body));
  if (process.env.BRIDGED)
    bridgeHttp({ ...(kind === 'handle' && { handles: { tools: ['echo'] } }), ...(kind === 'sse' && { sse: '/sse' }) });
  app.listen(Number(process.env.PORT), '127.0.0.1');
}
