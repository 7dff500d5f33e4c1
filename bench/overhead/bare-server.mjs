// The yardstick: library-desk on SDK 2 alone. It takes any string for a handle, and has no expiry and no check of users.
// What the benchmark does not call is still registered, since each request builds the server anew.
import { createMcpExpressApp } from '@modelcontextprotocol/express';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { bookWithId, findBooks } from './catalogue.js';

const say = (text) => ({ content: [{ type: 'text', text }] });
const baskets = new Map();

function search({ words }) {
  const lines = findBooks(words).map(({ id, title }) => `${id}: ${title}`);
  return say(lines.join('\n'));
}

function pick({ id, handle }) {
  const basket = [...(baskets.get(handle) ?? []), bookWithId(id)];
  baskets.set(handle, basket);
  return say(`${basket.length} in the basket`);
}

function createServer() {
  const server = new McpServer({ name: 'library-desk', version: '1.0.0' });
  server.registerTool('search', { inputSchema: z.object({ words: z.string() }) }, search);
  server.registerTool('pick', { inputSchema: z.object({ id: z.string(), handle: z.string() }) }, pick);
  server.registerTool('borrow', {}, () => say(''));
  server.registerPrompt('recommend', {}, () => ({ messages: [] }));
  server.registerResource('hours', 'library://hours', {}, () => ({ contents: [] }));
  return server;
}

const serve = toNodeHandler(createMcpHandler(createServer, { legacy: 'reject' }));
const app = createMcpExpressApp();
app.all('/mcp', (req, res) => serve(req, res, req.body));
app.listen(Number(process.env.PORT), '127.0.0.1');
