import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { plan } from '../../dist/index.js';
import { makeProject, writeFiles } from '../helpers/project.js';
import { ERAS, connect, startProgram } from '../helpers/servers.js';
import { PACKAGES, migrated } from './installed.js';

const DEPENDENCIES = { '@modelcontextprotocol/sdk': '^1.13.1', agents: '^0.0.100', zod: '^4.2.0' };

const worker = ({
  members = '',
  setUp = '',
  text = '',
  route = '',
}) => `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { McpAgent } from 'agents/mcp';
import { z } from 'zod';

export class Post extends McpAgent<Env, unknown, { user: string }> {
  server = new McpServer({ name: 'post', version: '1.0.0' });
${members}
  async init() {${setUp}
    // Stamps a letter.
    this.server.tool('stamp', { to: z.string() }, async ({ to }) => ({
      content: [{ type: 'text', text: \`\${this.props.user} to \${to}, \${this.env.TOWN}${text}\` }],
    }));
  }
}

export default {
  fetch(request: Request, env: Env, ctx: ExecutionContext) {
    const user = request.headers.get('authorization');
    if (!user) return new Response('Who?', { status: 401 });
    ctx.props = { user };${route}
    return Post.serve('/mcp').fetch(request, env, ctx);
  },
};
`;

const CONFIG = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [(name = "main", worker = .worker), (name = "objects", disk = (path = ".", writable = true))],
  sockets = [(name = "http", http = (), service = "main")],
);
const worker :Workerd.Worker = (
  modules = [(name = "worker.js", esModule = embed "worker.js")],
  compatibilityDate = "2026-06-01",
  compatibilityFlags = ["nodejs_compat"],
  durableObjectNamespaces = [(className = "Post", uniqueKey = "post", enableSql = true)],
  durableObjectStorage = (localDisk = "objects"),
  bindings = [(name = "MCP_OBJECT", durableObjectNamespace = "Post"), (name = "TOWN", text = "Hull")],
);
`;

function startWorker(project) {
  buildSync({
    entryPoints: [join(project, 'src/index.ts')],
    outfile: join(project, 'worker.js'),
    bundle: true,
    format: 'esm',
    conditions: ['workerd', 'worker', 'browser'],
    alias: { async_hooks: 'node:async_hooks' },
    external: ['cloudflare:*', 'node:*'],
  });
  const binary = join(
    PACKAGES,
    `@cloudflare/workerd-${process.platform}-${process.arch.replace('x64', '64')}/bin/workerd`,
  );
  writeFiles(project, { 'config.capnp': CONFIG });
  return startProgram(project, binary, (port) => ['serve', 'config.capnp', '--socket-addr', `http=127.0.0.1:${port}`]);
}

test.each([
  ['becomes a factory', {}, []],
  [
    'with HTTP+SSE is bridged',
    { route: `\n    if (request.url.includes('/sse')) return Post.serveSSE('/sse').fetch(request, env, ctx);` },
    ['bridged-entry'],
  ],
])('an agent %s, and runs in workerd', async (_outcome, parts, warnings) => {
  const { project, rules, dependencies } = await migrated(DEPENDENCIES, { 'src/index.ts': worker(parts) });
  expect([rules, 'agents' in dependencies]).toEqual([warnings, warnings.length > 0]);
  const server = await startWorker(project);
  for (const era of ERAS) {
    for (const user of ['ann', 'bob']) {
      const party = await connect(era, server, { headers: { authorization: user } });
      expect(await party.call('stamp', { to: 'Eve' })).toBe(`${user} to Eve, Hull`);
    }
    await expect(connect(era, server)).rejects.toThrow(/Who|401/);
  }
});

test.each([
  ['this.state', { members: '  initialState = { sent: 0 };\n', text: '${this.state.sent}' }],
  ['this.sent', { members: '  sent = 0;\n', text: '${++this.sent}' }],
  ['sent', { setUp: '\n    let sent = 0;', text: '${++sent}' }],
])('state in %s is a blocker', async (state, parts) => {
  const cwd = makeProject({
    'package.json': JSON.stringify({ dependencies: DEPENDENCIES }),
    'src/index.ts': worker(parts),
  });
  const { findings, files, serves } = await plan({ cwd });
  expect(findings).toContainEqual(
    expect.objectContaining({ rule: 'framework-entry', message: expect.stringMatching(`^${state} needs`) }),
  );
  expect([files, serves]).toEqual([[], ['2025-11-25']]);
});
