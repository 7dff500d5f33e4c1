// Who counts as the same user, and which headers planning finds to tell users apart.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ANONYMOUS, formerUserOf, userOf } from '../../src/support/requests/caller.js';
import { FIXTURES, copyProject, migrate, readFiles, writeFiles } from '../helpers/project.js';

const bearer = (token, more = {}) => ({ headers: { authorization: `Bearer ${token}` }, ...more });
const verified = (token, extra) => bearer(token, { auth: { token, extra } });
const jwt = (claims) => `head.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.signature`;
const cookie = (value, more = {}) => ({ headers: { cookie: value }, ...more });

test.each([
  ['cookies', cookie('sid=1'), cookie('sid=2')],
  ['custom keys', { headers: { 'x-shop-token': '1' } }, { headers: { 'x-shop-token': '2' } }],
  ['keys in the query', { headers: {}, url: '/mcp?k=1' }, { headers: {}, url: '/mcp?k=2' }],
  ['keys in the path', { headers: {}, url: '/1/mcp' }, { headers: {}, url: '/2/mcp' }],
  [
    "users behind one gateway's token",
    { headers: { authorization: 'Bearer g', 'x-user': 'ann' }, auth: { token: 'g', extra: { sub: 'gateway' } } },
    { headers: { authorization: 'Bearer g', 'x-user': 'bob' }, auth: { token: 'g', extra: { sub: 'gateway' } } },
  ],
  [
    'a user, and a stranger who claims the name',
    { headers: { authorization: 'Bearer a', 'x-user': 'ann' }, user: 'ann' },
    { headers: { authorization: 'Bearer b', 'x-user': 'ann' }, user: 'ann' },
  ],
  [
    'one id in two clinics',
    bearer('a', { user: { id: 1, clinic: 'north' } }),
    bearer('b', { user: { id: 1, clinic: 'south' } }),
  ],
  ['one subject of two issuers', verified(jwt({ iss: 'a', sub: '1' })), verified(jwt({ iss: 'b', sub: '1' }))],
  [
    'users of one role',
    bearer('a', { req: { user: { role: 'member' } } }),
    bearer('b', { req: { user: { role: 'member' } } }),
  ],
  ['guests', cookie('sid=1', { user: { id: 'guest' } }), cookie('sid=2', { user: { id: 'guest' } })],
  [
    'a token that nobody verified, and its subject',
    bearer(jwt({ sub: 'ann', n: 1 })),
    bearer(jwt({ sub: 'ann', n: 2 })),
  ],
])('tells apart %s', (_name, one, other) => {
  expect(new Set([userOf(one), userOf(other), ANONYMOUS]).size).toBe(3);
});

test.each([
  ['authInfo', (token) => verified(token, { user: { id: 'ann' } })],
  ['a verified JWT', (token) => verified(jwt({ iss: 'a', sub: 'ann', jti: token }))],
  [
    'req.user',
    (token) => cookie(`sid=${token}`, { req: { user: { id: 7, name: 'Ann', credits: token.length, pass: token } } }),
  ],
  ['res.locals', (token) => bearer(token, { req: { res: { locals: { userId: 'ann', spanId: `span-${token}` } } } })],
  ['a session', (token) => cookie(`sid=${token}`, { req: { session: { userId: 7 } } })],
  ["Koa's state", (token) => bearer(token, { req: { state: { user: { sub: 'ann', exp: token.length } } } })],
  [
    "Hono's variables",
    (token) => ({ headers: new Headers({ 'x-session-token': token }), req: { var: { user: 'ann' } } }),
  ],
])('keeps a user whom %s names through a refresh', (_name, callerWith) => {
  expect(userOf(callerWith('first'))).toBe(userOf(callerWith('refreshed')));
  expect(userOf(callerWith('first'))).toMatch(/^user:/);
});

test('what proxies add makes no difference', () => {
  const through = (id) => ({
    headers: { cookie: `sid=1; AWSALB=${id}`, traceparent: id, 'x-request-id': id, 'x-edge': id },
  });
  expect(userOf(through('1'))).toBe(userOf(through('2')));
});

test.each([
  { headers: {} },
  bearer('a'),
  verified('a'),
  verified('a', { sub: 'ann' }),
  { headers: { 'x-api-key': 'k' } },
])('names %j as version 0.1.0 did, so that its keys and paused calls still open', (caller) =>
  expect(userOf({ ...caller, url: 'http://localhost/mcp' })).toBe(formerUserOf(caller)),
);

describe('the headers that planning finds', () => {
  async function traced(check) {
    const project = copyProject(join(FIXTURES, 'handles/ledger/input'));
    const source = readFiles(project)['index.js'].replace(/app\.use\(\(req[^]*?\n\}\);/, () => check);
    writeFiles(project, { 'index.js': `import { guard } from 'a-guard';\n${source}` });
    const { findings } = await migrate(project);
    const list = /IDENTIFYING_HEADERS = (.*);/.exec(readFiles(project)['mcp-stateless/identity.js'])[1];
    return {
      project,
      list,
      rules: findings.map(({ rule }) => rule).filter((rule) => /identity|credential/.test(rule)),
    };
  }
  const refusing = (test) => `app.use((req, res, next) => (${test} ? next() : res.status(401).end()));`;

  test.each([
    [`['badge']`, [], refusing(`req.get('Badge')`)],
    [`['badge']`, [], `const NAME = 'badge';\n${refusing('req.headers[NAME]')}`],
    [`['badge']`, [], `const check = ({ badge }) => badge;\n${refusing('check(req.headers)')}`],
    [`['host', 'x-forwarded-host']`, [], refusing('req.subdomains[0]')],
    [`['badge']`, [], `app.use(guard({ header: 'Badge' }));`],
    [`[]`, ['user-by-credential'], refusing(`req.get('x-api-key') && req.get('x-request-id')`)],
    [`'all'`, ['untraced-identity'], refusing('req.get(process.env.HEADER)')],
    [`'all'`, ['untraced-identity'], `const NAME = process.env.HEADER ?? 'x-user';\n${refusing('req.headers[NAME]')}`],
    [`'all'`, ['untraced-identity'], refusing('req.headers[process.env.HEADER.toLowerCase()]')],
    [`'all'`, ['untraced-identity'], `const { HEADER = 'x-user' } = process.env;\n${refusing('req.header(HEADER)')}`],
    [`'all'`, ['untraced-identity'], `app.use((r, res, next) => (r.get(process.env.HEADER) ? next() : res.end()));`],
    [`'all'`, ['untraced-identity'], `app.use(guard({ header: process.env.HEADER }));`],
    [`[]`, [], `app.use((req, res, next) => {\n  console.debug({ headers: req.headers });\n  next();\n});`],
    [`'all'`, ['untraced-identity'], `// mcp-stateless-neutral\n${refusing('guard(req.headers)')}`],
  ])('are %s, with %j, for %s', async (list, rules, check) =>
    expect(await traced(check)).toMatchObject({ list, rules }),
  );

  test.each([
    [2, "req.user = { id: 'api-user' }"],
    [2, "req.auth = { token: 't', extra: { sub: 'api-user' } }"],
    [2, "req.auth = { token: 't', extra: { user: { id: 'api-user' } } }"],
    [1, "req.user = USERS[req.get('x-api-key')]"],
  ])('two keys with one id are %i users after %s', async (count, statement) => {
    const { project } =
      await traced(`const USERS = { a: { id: 'api-user' }, b: { id: 'api-user' }, c: { id: 'other' } };
app.use((req, res, next) => {
  ${statement};
  next();
});`);
    const copy = await import(join(project, 'mcp-stateless/caller.js'));
    const users = ['a', 'b'].map((key) => copy.userOf({ headers: { 'x-api-key': key }, user: { id: 'api-user' } }));
    expect(new Set(users).size).toBe(count);
  });

  test.each([
    [2, `req.tenant = TENANTS[req.ip]`],
    [2, `req.tenant = TENANTS.find((each) => each.at === addressOf(req))`],
    [1, `if (++TENANTS[addressOf(req)] > 9) return res.status(429).end()`],
    [1, `console.log(req.ip)`],
  ])('two addresses are %i users after %s', async (count, statement) => {
    const project = copyProject(join(FIXTURES, 'handles/ledger/input'));
    const { 'index.js': index, 'server.js': server } = readFiles(project);
    const addressOf = `const addressOf = (req) => req.get('x-forwarded-for') ?? req.socket.remoteAddress;`;
    writeFiles(project, {
      'index.js': index
        .replace(
          /app\.use\(\(req[^]*?\n\}\);/,
          `const TENANTS = [];\n${addressOf}\napp.use((req, res, next) => {\n${statement};\nnext();\n});`,
        )
        .replace('createServer()', 'createServer(req.tenant)'),
      'server.js': server.replace('createServer()', 'createServer(tenant)'),
    });
    await migrate(project);
    const copy = await import(join(project, 'mcp-stateless/caller.js'));
    const users = ['10.0.0.1', '10.0.0.2'].map((ip) => copy.userOf({ headers: {}, req: { ip } }));
    expect(new Set(users).size).toBe(count);
  });

  test('are written once, and a later run reports another', async () => {
    const { project } = await traced(refusing(`req.get('badge')`));
    writeFiles(project, { 'index.js': readFiles(project)['index.js'].replace(`'badge'`, `'ticket'`) });
    const { files, findings } = await migrate(project);
    expect(files).toEqual([]);
    expect(findings.find(({ rule }) => rule === 'untraced-identity').message).toContain('the header ticket');
  });
});
