// Runs one transform alone on a fixture, and opens the result to 2026 clients by hand, so that no other is under test.
import { join } from 'node:path';
import { FIXTURES, ROOT, copyProject, migrate, readFiles, writeFiles } from './project.js';

function openStdio(source) {
  const body = source
    .replace('const server =', 'function build() {\nconst server =')
    .replace(/await server.connect.*/, 'return server;\n}\nserveStdio(build, { transport: listeningStdio() });');
  return `import { serveStdio } from '@modelcontextprotocol/server/stdio';
    import { listeningStdio } from './mcp-stateless/stdio-subscriptions.js';
    ${body}`;
}

function openHttp(source) {
  const branch =
    'if (isModernRequest(req, req.body)) return serveModern(req, res, req.body, createServer, { listen });';
  return `import { isModernRequest } from './mcp-stateless/modern.js';
    import { serveModern } from './mcp-stateless/modern-node.js';
    import { listen } from './mcp-stateless/subscriptions.js';
    ${source.replace('let transport', `${branch}\nlet transport`)}`;
}

/** The project starts with `src/index.js`. */
export async function opened(transform, name, options = {}) {
  const project = copyProject(join(FIXTURES, transform, name, 'input'));
  await migrate(project, { only: [transform], ...options });
  const source = readFiles(join(project, 'src'))['index.js'];
  const support = Object.entries(readFiles(join(ROOT, 'dist/support')))
    .filter(([path]) => path.endsWith('.mjs'))
    .map(([path, text]) => [`src/mcp-stateless/${path.replace(/mjs$/, 'js')}`, text]);
  writeFiles(project, {
    ...Object.fromEntries(support),
    'src/index.js': source.includes('Stdio') ? openStdio(source) : openHttp(source),
  });
  return project;
}
