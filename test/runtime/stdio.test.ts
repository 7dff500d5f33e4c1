// The rewritten stdio entry, in this process.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { McpServer } from '@modelcontextprotocol/server';
import { expect, test, vi } from 'vitest';
import { StdioServerTransport } from '../../src/support/sdk/stdio-transport.js';
import { connectStdio } from '../../src/support/serving/connect-stdio.js';
import { META } from '../helpers/wire.js';

test("a refused version is no error for the server's hooks, and a broken pipe still is", async () => {
  const [input, output, heard] = [new PassThrough(), new PassThrough(), []];
  const server = new McpServer({ name: 'strict', version: '1' });
  const transport = new StdioServerTransport(input, output);
  transport.onerror = ({ message }) => heard.push(`transport: ${message}`);
  server.server.onerror = ({ message }) => heard.push(`server: ${message}`);
  await connectStdio(server, { transport });

  const _meta = { [`${META}protocolVersion`]: '2031-01-01', [`${META}clientCapabilities`]: {} };
  input.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'server/discover', params: { _meta } })}\n`);
  const [line] = await once(createInterface(output), 'line');
  expect(JSON.parse(line).error.code).toBe(-32022);

  input.emit('error', new Error('broken'));
  await vi.waitFor(() => expect(heard).toEqual(['transport: broken', 'server: broken']));
});
