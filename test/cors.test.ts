import { expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { makeProject } from './helpers/project.js';

const SERVER = `import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
export default createMcpHandler(() => new McpServer({ name: 'a', version: '1' }));\n`;
const MANIFEST = '{ "type": "module", "dependencies": { "@modelcontextprotocol/server": "~2.6.0" } }';
const ASKED = "(req.headers['access-control-request-headers'] ?? '')";
const preflight = (value, before = '') =>
  `export function preflight(req, res) {\n  ${before}\n  res.setHeader('Access-Control-Allow-Headers', ${value});\n}\n`;

test.each([
  ['a set', `const ALL = new Set(['content-type']);\n${preflight('[...ALL].join()')}`, 'edited'],
  ['a mapped list', preflight("['Content-Type'].map((each) => each.toLowerCase()).join(', ')"), 'edited'],
  ['a function', `const all = () => 'Content-Type, Accept';\n${preflight('all()')}`, 'edited'],
  [
    'a sifted request',
    `const ALL = ['content-type'];\n${preflight(`${ASKED}.split(',').filter((each) => ALL.includes(each)).join()`)}`,
    'edited',
  ],
  [
    'a checked request',
    preflight(ASKED, `if (!${ASKED}.split(',').every((each) => ['content-type'].includes(each))) return;`),
    'edited',
  ],
  [
    'a name in a constant',
    "const ALLOW = 'Access-Control-Allow-Headers';\nexport const headers = { [ALLOW]: 'Content-Type' };\n",
    'edited',
  ],
  [
    'a key and a value',
    "export const headers = [{ key: 'Access-Control-Allow-Headers', value: 'Content-Type' }];\n",
    'edited',
  ],
  [
    "the option's older name",
    "import cors from 'cors';\nexport default cors({ headers: ['Content-Type'] });\n",
    'edited',
  ],
  ['a default', preflight("process.env.ALLOWED ?? 'Content-Type'"), 'edited reported'],
  ['a pattern', preflight(`${ASKED}.split(',').filter((each) => /^content-/.test(each)).join()`), 'reported'],
  ['an echo', preflight(ASKED), ''],
  ['an echo with a default', preflight("req.headers['access-control-request-headers'] || '*'"), ''],
])('%s', async (_title, source, expected) => {
  const cwd = makeProject({ 'package.json': MANIFEST, 'index.js': SERVER, 'cors.js': source });
  const { files, findings } = await plan({ cwd, only: ['cors'] });
  const isEdited = files.some(({ after }) => /mcp-method.+mcp-name/i.test(after));
  const isReported = findings.some(({ rule }) => rule === 'cors-headers');
  expect([isEdited && 'edited', isReported && 'reported'].filter(Boolean).join(' ')).toBe(expected);
});
