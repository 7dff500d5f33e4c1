import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readScript } from '../../src/verify/files/script.js';
import { verify, type VerifyOptions } from '../../src/verify/index.js';
import { InputError } from '../../src/workspace/input-error.js';
import { CALLS, workshop } from './servers.js';

const { path, write } = workshop();
const command = [process.execPath, '-e', 'fs.writeFileSync(process.argv[1], "")', path('started')];
const offer = { capabilities: {}, tools: [], prompts: [], resources: [], resourceTemplates: [] };
const recording = { format: 'mcp-stateless-recording', formatVersion: 1, offer, steps: [], updates: [] };
const url = 'http://server.invalid/mcp';

describe('bad input is refused before a server starts', () => {
  test.each<[VerifyOptions, RegExp]>([
    [{ command: [] }, /^Name the server/],
    [{ urls: [url] }, /not both/],
    [{ command: [], urls: ['localhost:3000'] }, /is not an http/],
    [{ command: [], urls: ['http://me:pw@server.invalid'] }, /^Pass credentials with --header/],
    [{ command: [], urls: [url], headers: { 'a b': 'c' } }, /HTTP does not allow/],
    [{ headers: { a: 'b' } }, /need --url/],
    [{ timeoutMs: NaN }, /--timeout must be/],
    [{ record: path('a.json'), compare: path('a.json') }, /not both/],
    [{ record: path('a.json'), legacy: 'reject' }, /what a 2025 client sees/],
    [{ record: path('no/folder.json') }, /folder\.json: its folder does not exist/],
    [{ compare: path('missing.json') }, /missing\.json: no such file/],
    [{ compare: path('.') }, /cannot be read \(EISDIR\)/],
    [{ compare: write('empty.json', '') }, /empty\.json:1: not valid JSON/],
    [{ compare: CALLS }, /calls\.json: not a recording/],
    [{ compare: write('newer.json', { ...recording, formatVersion: 2 }) }, /format version 2.*upgrade mcp-stateless/],
    [{ compare: write('cut.json', { ...recording, offer: {} }) }, /cut\.json: offer\.capabilities/],
    [{ compare: write('plain.json', recording), script: CALLS }, /not recorded with this script \(it has no step 1/],
    [{ script: write('broken.json', '{\n"steps": [\n{ call }') }, /broken\.json:3: not valid JSON/],
    [{ script: write('typo.json', { steps: [{ call: 'a', args: {} }] }) }, /steps\[0\]: Unrecognized key: "args"/],
    [{ script: write('two.json', { steps: [{ call: 'a', read: 'b' }] }) }, /steps\[0\]: needs exactly one of/],
    [
      { script: write('mask.json', { steps: [], mask: { patterns: ['('] } }) },
      /patterns\[0\]: not a regular expression/,
    ],
  ])('%#: $1', async (options, message) => {
    const error = await verify({ command, ...options }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(message);
    expect(existsSync(path('started'))).toBe(false);
  });
});

test('recording never overwrites another kind of file', async () => {
  const record = write('package.json', '{}');
  await expect(verify({ command, record })).rejects.toThrow('exists and is not a recording');
  expect(readFileSync(record, 'utf8')).toBe('{}');
});

test('a script may have a BOM, CRLF, comments and trailing commas', async () => {
  const file = write('saved.json', '\uFEFF{\r\n\t// the tray\r\n\t"steps": [{ "call": "add" },],\r\n}');
  expect(await readScript(file)).toEqual({ steps: [{ call: 'add' }] });
});
