// The HTTP bridge in front of one SDK 1 server that all HTTP+SSE clients share.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import express from 'express';
import { expect, onTestFinished, test } from 'vitest';
import { bridgeHttp } from '../../src/support/bridge/bridge-http.js';
import { post } from '../helpers/wire.js';
import { listening } from './app.js';
import { pantry } from './pantry.js';

bridgeHttp({ sse: '/sse', sharedServer: true });

test('a 2026 client that has gone does not keep a 2025 client out', async () => {
  const shared = pantry();
  let transport;
  const app = express()
    .get('/sse', (_req, res) =>
      shared.connect((transport = new SSEServerTransport('/messages', res))).catch(() => res.sendStatus(500)),
    )
    .post('/messages', (req, res) => transport.handlePostMessage(req, res));
  const server = await listening(app.listen(0, '127.0.0.1'));
  const { result } = await post(server, 'tools/list', {});

  const client = new Client({ name: 'old', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new SSEClientTransport(new URL('/sse', server.url)));
  expect((await client.listTools()).tools).toHaveLength(result.tools.length);
});
