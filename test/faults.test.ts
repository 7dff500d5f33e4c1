// A fault in the tool ends in a finding, and in a package that is bridged or untouched.
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Draft } from '../src/edit/draft.js';
import { plan } from '../src/plan/plan.js';
import { ADVICE, BRIDGE, CHECKS, TRANSFORMS } from '../transforms/index.js';
import { serverProject } from './cli/run.js';

beforeEach(() => {
  vi.stubEnv('MCP_STATELESS_DEBUG', '');
  return vi.unstubAllEnvs;
});

function crash() {
  throw new TypeError('out of luck');
}

function breakSyntax() {
  const draft = new Draft('logging:server.js', 'Break it');
  draft.edit('server.js', { start: 0, end: 0, text: '((' });
  return { drafts: [draft], reports: [] };
}

function planWith(faults, options = {}) {
  for (const [parts, part] of faults) {
    parts.push(part);
    onTestFinished(() => void parts.pop());
  }
  return plan({ cwd: serverProject(), ...options });
}

const brief = ({ findings }) => findings.map(({ severity, rule }) => `${severity} ${rule}`);

test.each([
  ['sdk-v2', crash, ['entry']],
  ['mrtr', crash, ['sdk-v2', 'entry']],
  ['logging', breakSyntax, ['sdk-v2', 'entry']],
])('a fault in %s gets the package bridged', async (name, part, transforms) => {
  const result = await planWith([[TRANSFORMS[name], part]]);
  expect(brief(result)).toEqual(['warning bridged-entry']);
  expect(result.findings[0]).toMatchObject({
    message: expect.stringContaining(`stopped "${name}"`),
    fix: expect.stringContaining('MCP_STATELESS_DEBUG'),
  });
  expect(result.changes.map(({ transform }) => transform)).toEqual(transforms);
  expect(result).toMatchObject({ serves: ['2025-11-25', '2026-07-28'], oneProcess: ['bridged-entry'] });
});

test('under --stateless it is a blocker, and nothing is changed', async () => {
  const result = await planWith([[TRANSFORMS.mrtr, crash]], { stateless: true });
  expect([brief(result), result.files]).toEqual([['blocker rewrite-failed'], []]);
});

test('when the bridge fails too, nothing is changed', async () => {
  const result = await planWith([
    [TRANSFORMS.mrtr, crash],
    [BRIDGE.entry, crash],
  ]);
  expect([brief(result).sort(), result.files]).toEqual([['blocker internal-error', 'blocker rewrite-failed'], []]);
});

test('a check that could block leaves the package alone, and one that advises does not', async () => {
  const advised = await planWith([[ADVICE, crash]]);
  expect([brief(advised), advised.serves]).toEqual([['warning internal-error'], ['2025-11-25', '2026-07-28']]);
  const blocked = await planWith([[CHECKS, crash]]);
  expect([brief(blocked), blocked.files]).toEqual([['blocker internal-error'], []]);
});
