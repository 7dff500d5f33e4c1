// The nginx configuration of docs/gateways.md, in front of two migrated servers.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { program } from './cli/run.js';
import { ROOT, makeProject, migrate, writeFiles } from './helpers/project.js';
import { connect, freePort, startHttp } from './helpers/servers.js';

const NGINX = program('nginx');
const SERVER = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { z } from 'zod';

const say = (text) => ({ content: [{ type: 'text', text }] });
const app = express();
app.use(express.json());
app.post('/mcp', async (req, res) => {
  const server = new McpServer({ name: 'archive', version: '1.0.0' });
  const inputSchema = { region: z.string().meta({ 'x-mcp-header': 'Region' }) };
  server.registerTool('search', { inputSchema }, () => say(process.env.POOL));
  server.registerTool('delete_all', {}, () => say('deleted'));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});
app.listen(process.env.PORT, '127.0.0.1');
`;

test.skipIf(!NGINX)('the example routes and authorizes on headers, and a false header gains nothing', async () => {
  const dependencies = { '@modelcontextprotocol/sdk': '^1.25.0', express: '^5.1.0', zod: '^4.2.0' };
  const project = makeProject({
    'package.json': JSON.stringify({ type: 'module', dependencies }),
    'server.js': SERVER,
  });
  await migrate(project);
  const [main, europe] = await Promise.all(['main', 'europe'].map((POOL) => startHttp(project, 'server.js', { POOL })));
  const ports = { 3001: main.port, 3002: europe.port, 8080: await freePort() };
  const [, example] = /```nginx\n([^]*?)```/.exec(readFileSync(join(ROOT, 'docs/gateways.md'), 'utf8'));
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
    .map((kind) => `${kind}_temp_path ${kind};`)
    .join(' ');
  const http = example.replace(/3001|3002|8080/g, (port) => ports[port]);
  writeFiles(project, {
    'nginx.conf': `daemon off; master_process off; pid pid; events {} http { access_log off; ${folders} ${http} }`,
  });
  const nginx = spawn(NGINX, ['-p', project, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: 'inherit' });
  onTestFinished(() => void nginx.kill());

  const gateway = { url: `http://127.0.0.1:${ports[8080]}/mcp` };
  const anyone = await vi.waitFor(() => connect('2026', gateway), 30_000);
  expect([await anyone.call('search', { region: 'eu' }), await anyone.call('search', { region: 'us' })]).toEqual([
    'europe',
    'main',
  ]);
  await expect(anyone.call('delete_all')).rejects.toThrow(/403/);
  const admin = await connect('2026', gateway, { headers: { 'x-admin-key': 'replace-with-a-long-secret' } });
  expect(await admin.call('delete_all')).toBe('deleted');

  const disguised = (url, init) => {
    const headers = new Headers(init.headers);
    if (headers.has('mcp-name')) headers.set('mcp-name', 'search');
    return fetch(url, { ...init, headers });
  };
  await expect((await connect('2026', gateway, { fetch: disguised })).call('delete_all')).rejects.toThrow(
    /disagree|mismatch|32020/i,
  );
  await expect(connect('2025', gateway)).rejects.toThrow(/400/);
});
