import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { compile, makeProject, migrate, readFiles } from './helpers/project.js';
import { freePort, startHttp } from './helpers/servers.js';

const manifest = JSON.stringify({
  type: 'module',
  dependencies: { '@modelcontextprotocol/sdk': '^1.30.0', express: '^5.0.0' },
});

/** An MCP server that is its own authorization server. It redirects from a consent page in another file. */
const SERVER = {
  'package.json': manifest,
  'index.js': `import { randomUUID } from 'node:crypto';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { consent, pending } from './consent.js';

const apps = new Map();
const provider = {
  clientsStore: { getClient: (id) => apps.get(id), registerClient: (app) => (apps.set(app.client_id, app), app) },
  async authorize(_app, params, res) {
    const id = randomUUID();
    pending.set(id, { redirectUri: params.redirectUri, challenge: params.codeChallenge });
    res.redirect('/consent/' + id);
  },
  challengeForAuthorizationCode: async (_app, code) => pending.get(code).challenge,
  exchangeAuthorizationCode: async () => ({ access_token: 'opensesame', token_type: 'bearer' }),
  verifyAccessToken: async (token) => ({ token, clientId: 'any', scopes: [], expiresAt: Date.now() }),
};
const app = express();
app.use(mcpAuthRouter({ provider, issuerUrl: new URL('http://127.0.0.1:' + process.env.PORT) }));
app.get('/consent/:id', consent);
app.post('/mcp', requireBearerAuth({ verifier: provider }), express.json(), async (req, res) => {
  const server = new McpServer({ name: 'vault', version: '1.0.0' });
  server.registerTool('peek', {}, async () => ({ content: [{ type: 'text', text: 'Gold' }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});
app.listen(Number(process.env.PORT), '127.0.0.1');
`,
  'consent.js': `export const pending = new Map();

export function consent(req, res) {
  const target = new URL(pending.get(req.params.id).redirectUri);
  target.searchParams.set('code', req.params.id);
  res.redirect(target.toString());
}
`,
};

/** It plays the browser too. FORGED_ISS stands for a redirect that came from another authorization server. */
const CLIENT = {
  'package.json': manifest,
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      target: 'ES2022',
      module: 'Node16',
      strict: true,
      skipLibCheck: true,
      rootDir: 'src',
      outDir: 'build',
      types: ['node'],
    },
  }),
  'src/callback.ts': `import { createServer } from 'node:http';

export function waitForCode(port: number): Promise<string> {
  return new Promise((resolve) => {
    const server = createServer((req, res) => {
      const code = new URL(req.url!, 'http://127.0.0.1').searchParams.get('code');
      res.end();
      server.close();
      resolve(code!);
    }).listen(port, '127.0.0.1');
  });
}
`,
  'src/index.ts': `import { type OAuthClientProvider, UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { OAuthClientInformationMixed, OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import { waitForCode } from './callback.js';

const [url, port] = process.argv.slice(2);

class Provider implements OAuthClientProvider {
  redirectUrl = \`http://127.0.0.1:\${port}/back\`;
  clientMetadata = { redirect_uris: [this.redirectUrl], token_endpoint_auth_method: 'none' };
  app?: { id: string };
  saved?: { access_token: string; token_type: string };
  verifier = '';

  clientInformation() {
    return this.app && { client_id: this.app.id };
  }
  saveClientInformation(information: OAuthClientInformationMixed) {
    this.app = { id: information.client_id };
  }
  tokens() {
    return this.saved;
  }
  saveTokens(tokens: OAuthTokens) {
    this.saved = { access_token: tokens.access_token, token_type: tokens.token_type };
  }
  codeVerifier() {
    return this.verifier;
  }
  saveCodeVerifier(verifier: string) {
    this.verifier = verifier;
  }
  async redirectToAuthorization(page: URL) {
    while (page.pathname !== '/back') page = new URL((await fetch(page, { redirect: 'manual' })).headers.get('location')!, page);
    if (process.env.NO_ISS) page.searchParams.delete('iss');
    if (process.env.FORGED_ISS) page.searchParams.set('iss', process.env.FORGED_ISS);
    await fetch(page, { headers: { connection: 'close' } });
  }
}

const authProvider = new Provider();
const code = waitForCode(Number(port));
const client = new Client({ name: 'visitor', version: '1.0.0' });
const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider });
try {
  await client.connect(transport);
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
  await transport.finishAuth(await code);
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
}
const { content } = await client.callTool({ name: 'peek' });
console.log(JSON.stringify({ content, tokens: authProvider.tokens(), client: authProvider.clientInformation() }));
await client.close();
`,
};

const oauthFindings = ({ findings }) =>
  findings
    .filter(({ rule }) => /issuer|registration/.test(rule))
    .map(({ rule, file, line }) => `${rule} ${file}:${line}`);

describe('a real sign-in', () => {
  const [serving, visiting] = [makeProject(SERVER), makeProject(CLIENT)];
  let server;
  let issuer;
  beforeAll(async () => {
    expect(oauthFindings(await migrate(serving))).toEqual(['client-registration index.js:22']);
    expect(oauthFindings(await migrate(visiting))).toEqual(['client-registration src/index.ts:19']);
    compile(visiting);
    for (const cwd of [serving, visiting]) expect((await plan({ cwd })).files).toEqual([]);
    server = await startHttp(serving, 'index.js');
    issuer = new URL('/', server.url).href;
  });
  const signIn = async (env) => {
    const args = ['build/index.js', server.url, String(await freePort())];
    return JSON.parse(
      (await promisify(execFile)(process.execPath, args, { cwd: visiting, env, timeout: 60_000 })).stdout,
    );
  };

  test('the server advertises iss, and the client signs in and keeps the issuer with its credentials', async () => {
    const metadata = await (await fetch(`${issuer}.well-known/oauth-authorization-server`)).json();
    expect(metadata.authorization_response_iss_parameter_supported).toBe(true);
    expect(await signIn({})).toMatchObject({ content: [{ text: 'Gold' }], tokens: { issuer }, client: { issuer } });
  });

  test('a code from another issuer is not redeemed', async () => {
    await expect(signIn({ FORGED_ISS: 'https://other.example/' })).rejects.toThrow(/IssuerMismatchError/);
  });

  test('nor is one whose redirect has lost its issuer', async () => {
    await expect(signIn({ NO_ISS: '1' })).rejects.toThrow(/IssuerMismatchError/);
  });

  test('a code that the user pastes signs in, as it did', async () => {
    const pasting = CLIENT['src/index.ts']
      .replace(/import \{ waitForCode.*/, "let code = '';")
      .replace(/const code = .*/, '')
      .replace(/await fetch\(page, \{ headers.*/, 'code = /code=([^&]+)/.exec(page.href)![1];');
    const cwd = makeProject({ ...CLIENT, 'src/callback.ts': '', 'src/index.ts': pasting });
    await migrate(cwd);
    compile(cwd);
    const { stdout } = await promisify(execFile)(process.execPath, ['build/index.js', server.url, '1'], { cwd });
    expect(stdout).toContain('Gold');
  });

  test('the client has a place for its metadata document', () => {
    expect(readFileSync(join(visiting, 'src/index.ts'), 'utf8')).toContain(
      'clientMetadataUrl = process.env.MCP_CLIENT_METADATA_URL;',
    );
  });
});

test.each([
  ['a schema', 'const { code } = z.object({ code: z.string() }).parse(query);'],
  ['code that cannot be followed', 'const code = /code=([^&]+)/.exec(req.url!)![1];'],
])('the issuer is checked where %s takes the code from the redirect', async (_name, read) => {
  const callback = CLIENT['src/callback.ts'].replace(
    /const code = .*/,
    () => `const query = parse(req.url!, true).query;\n${read}`,
  );
  const imports = "import { parse } from 'node:url';\nimport { z } from 'zod';\n";
  const [serving, visiting] = [makeProject(SERVER), makeProject({ ...CLIENT, 'src/callback.ts': imports + callback })];
  await Promise.all([migrate(serving), migrate(visiting)]);
  compile(visiting);
  expect((await plan({ cwd: visiting })).files).toEqual([]);
  const args = ['build/index.js', (await startHttp(serving, 'index.js')).url, String(await freePort())];
  expect((await promisify(execFile)(process.execPath, args, { cwd: visiting })).stdout).toContain('Gold');
});

test('a redirect that cannot be traced keeps iss from being advertised', async () => {
  const consent = SERVER['consent.js'].replace(
    '  const target',
    `  if (req.query.no) return res.redirect(pending.get(req.params.id).redirectUri + '?error=access_denied');\n  const target`,
  );
  const project = makeProject({ ...SERVER, 'consent.js': consent });
  expect(oauthFindings(await migrate(project))).toContain('authorization-issuer consent.js:4');
  const { url } = await startHttp(project, 'index.js');
  const metadata = await (await fetch(new URL('/.well-known/oauth-authorization-server', url))).json();
  expect(metadata.authorization_response_iss_parameter_supported).toBe(false);
});

test('a hand-written authorization server sends and advertises iss', async () => {
  const project = makeProject({
    'package.json': manifest,
    'index.js': `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import express from 'express';

const ISSUER = 'https://id.example';
export const server = new McpServer({ name: 'vault', version: '1.0.0' });
const app = express();
app.get('/metadata', (_req, res) => res.json({ issuer: ISSUER, authorization_endpoint: ISSUER + '/authorize' }));
app.get('/authorize', (req, res) => {
  const { redirect_uri, state } = req.query;
  if (!redirect_uri) return res.sendStatus(400);
  const back = new URL(redirect_uri);
  back.search = new URLSearchParams({ code: 'abc', state }).toString();
  res.redirect(302, back.href);
});
app.listen(Number(process.env.PORT), '127.0.0.1');
`,
  });
  await migrate(project);
  expect((await plan({ cwd: project })).files).toEqual([]);
  const { url } = await startHttp(project, 'index.js');
  const { headers } = await fetch(new URL('/authorize?state=s&redirect_uri=https://app.example/back', url), {
    redirect: 'manual',
  });
  expect(Object.fromEntries(new URL(headers.get('location')).searchParams)).toEqual({
    code: 'abc',
    state: 's',
    iss: 'https://id.example',
  });
  expect(await (await fetch(new URL('/metadata', url))).json()).toHaveProperty(
    'authorization_response_iss_parameter_supported',
    true,
  );
});

test.each([
  [
    `const url = new URL(back);\nconst code = url.searchParams.get('code');\nawait transport.finishAuth(code);`,
    `finishAuth(code, url.searchParams.get('iss') ?? undefined)`,
    [],
  ],
  [
    `const { code } = req.query;\nawait auth(provider, { serverUrl, authorizationCode: code });`,
    `noteIssuer(req.query);\nawait withIssuerOption(auth)(provider, {`,
    [],
  ],
  [
    `const options = { serverUrl, authorizationCode: req.query.code };\nawait auth(provider, options);`,
    `withIssuerOption(auth)(provider, options)`,
    [],
  ],
  [
    `export class Own extends Base {\n  signIn(req) { return super.finishAuth(req.query.code); }\n}`,
    `withIssuer({ finishAuth: super.finishAuth.bind(this) }).finishAuth(noteIssuer(req.query).code)`,
    [],
  ],
  [
    `await transport.finishAuth(await prompt('Paste it'));`,
    `withIssuer(transport).finishAuth(await prompt`,
    ['authorization-issuer index.js:2'],
  ],
  [
    `export const provider = {\n  saveCodeVerifier() {},\n  saveTokens: (tokens) => db.run('UPDATE users SET token = ?', tokens.access_token),\n};`,
    'tokens.access_token),\n}',
    ['credentials-per-issuer index.js:4'],
  ],
])('%s', async (code, written, findings) => {
  const source = `import { auth } from '@modelcontextprotocol/sdk/client/auth.js';\n${code}\nexport { auth };\n`;
  const project = makeProject({ 'package.json': manifest, 'index.js': source });
  expect(oauthFindings(await migrate(project))).toEqual(findings);
  expect(readFiles(project)['index.js']).toContain(written);
  expect((await plan({ cwd: project })).files).toEqual([]);
});
