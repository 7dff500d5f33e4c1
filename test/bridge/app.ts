// A route with sessions, as a bridge finds one, in this process.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { onTestFinished } from 'vitest';
import { pantry } from './pantry.js';

/** Serves one request of a route with sessions. `body` is undefined where nothing has parsed it. */
export function sessionRoute({ events = [], sessions = new Map(), transport: options = {}, build = pantry } = {}) {
  const everyServer = new Set();
  return async (req, res, body) => {
    const id = req.headers['mcp-session-id'];
    let transport = sessions.get(id);
    if (id && !transport) return void res.writeHead(404).end(`No session ${id}`);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => void (events.push('opened'), sessions.set(made, transport)),
        onsessionclosed: (ended) => void (events.push('closed'), sessions.delete(ended)),
        ...options,
      });
      await build(events, everyServer).connect(transport);
    }
    await transport.handleRequest(req, res, body);
  };
}

export async function listening(server) {
  if (!server.listening) await once(server, 'listening');
  onTestFinished(() => (server.close(), server.closeAllConnections()));
  return { server, url: `http://127.0.0.1:${server.address().port}/mcp` };
}

export async function startExpress({ before = [], verbs = ['all'], ...options } = {}) {
  const [events, sessions] = [[], new Map()];
  const route = sessionRoute({ events, sessions, ...options });
  const app = express().use(express.json(), ...before);
  for (const verb of verbs) app[verb]('/mcp', (req, res) => route(req, res, req.body));
  return { ...(await listening(app.listen(0, '127.0.0.1'))), events, sessions };
}
