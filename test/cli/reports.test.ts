import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';
import { marked } from 'marked';
import picocolors from 'picocolors';
import { describe, expect, test } from 'vitest';
import { formatHtml, formatJson, formatMarkdown, formatSarif, plan } from '../../src/index.js';
import { commandsAfterWrite } from '../../src/report/next-steps.js';
import { formatSummary } from '../../src/report/summary.js';
import { ROOT } from '../helpers/project.js';
import { change, finding, planOf, serverProject } from './run.js';

const many = (make) => Array.from({ length: 200 }, (_, index) => make(index));

describe('the summary', () => {
  const summary = (rest) => formatSummary(planOf(rest), { colors: picocolors.createColors(false), cwd: '/' });

  test('has the changes, what came along, what is left out, the findings and the clients', () => {
    const text = summary({
      changes: [change('sdk-v2', { neededBy: 'mrtr:a.ts#x' }), change('mrtr:a.ts#x', { notes: ['f() runs again.'] })],
      omitted: [{ ...change('entry'), reason: 'blocked' }],
      findings: [finding({ accepted: 'we know', line: 1, endLine: 1 }), finding()],
    });
    expect(text).toBe(`Changes
  sdk-v2       Do sdk-v2 (comes along: mrtr:a.ts#x needs it)
  mrtr:a.ts#x  Do mrtr:a.ts#x
      f() runs again.

Left out
  entry  withheld while a blocker stands

accepted blocker project/a.ts:1 [some-rule]
  It is wrong.
  > 1 | one
    2 | two
  Accepted: we know

blocker project/a.ts:2 [some-rule]
  It is wrong.
    1 | one
  > 2 | two
    3 | three
  Fix: Mend it.

2 changes in 1 file, 1 blocker, 1 accepted finding.
The result serves 2025-11-25 clients only. 2026-07-28 clients are not served while a blocker stands.
`);
  });

  test('gives 200 changes and 200 blockers about a line each, and loses none', () => {
    const text = summary({
      changes: many((index) => change(`mrtr:a.ts#t${index}`, { notes: ['The same note.'] })),
      findings: many((index) => finding({ message: `Wrong ${index}.` })),
    });
    expect(text.split('\n').length).toBeLessThan(430);
    expect(new Set(text.match(/#t\d+|Wrong \d+/g)).size).toBe(400);
  });

  test('gives 200 warnings of one rule a few lines, above the blocker', () => {
    const text = summary({ findings: [finding(), ...many(() => finding({ severity: 'warning', rule: 'often' }))] });
    expect(text.split('\n').length).toBeLessThan(30);
    expect(text).toMatch(/and 192 more of \[often\].*\n\nblocker /);
  });

  test.each([
    [[], 'It is stateless: any replica can take any 2026 request.'],
    [['bridged-entry', 'held-ask'], 'It needs one process: an entry point is bridged, and a call waits in the process'],
  ])('says whether the result is stateless, as every format does: %j', (oneProcess, sentence) => {
    const rest = { serves: ['2025-11-25', '2026-07-28'], oneProcess };
    for (const text of [
      summary(rest),
      ...[formatMarkdown, formatSarif, formatHtml].map((format) => format(planOf(rest))),
    ])
      expect(text).toContain(sentence);
    expect(JSON.parse(formatJson(planOf(rest)))).toMatchObject({ stateless: oneProcess.length === 0, oneProcess });
  });

  test('shows escape sequences as text', () => {
    const evil = '\u001b[2J';
    const files = [{ path: evil, before: `${evil}\n${evil}\n`, after: '' }];
    const findings = [finding({ file: evil, message: evil, fix: evil })];
    const text = summary({ files, findings, changes: [change(evil, { notes: [evil] })] });
    expect(text).not.toContain('\u001b');
    expect(text).toContain('> 2 | \\u001b[2J');
  });
});

test.each([
  [['2025-11-25', '2026-07-28'], 'verify -- node server.js'],
  [['2025-11-25'], 'verify --era 2025 -- node server.js'],
  [['2026-07-28'], 'verify --legacy reject -- node server.js'],
])('the next commands for a result that serves %j', async (serves, verify) => {
  const root = serverProject({ 'yarn.lock': '' });
  const written = planOf({ root, serves, files: [{ path: 'package.json', before: '', after: '{}' }] });
  const commands = await commandsAfterWrite(written, ['mcp-stateless'], join(root, '..'));
  expect(commands).toEqual(['cd project', 'yarn install', 'yarn run build', `mcp-stateless ${verify}`]);
});

describe('SARIF', () => {
  // The schema is draft 4. Without these two keys it reads the same in the draft that Ajv takes.
  const file = join(ROOT, 'node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
  const { $schema: _draft, id: _id, ...schema } = JSON.parse(readFileSync(file, 'utf8'));
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);

  function resultsOf(made) {
    const log = JSON.parse(formatSarif(made));
    validate(log);
    expect(validate.errors).toBeNull();
    for (const { shortDescription, fullDescription, help } of log.runs[0].tool.driver.rules)
      expect([shortDescription, fullDescription, help].filter((each) => each?.text)).toHaveLength(3);
    return log.runs[0].results;
  }

  test('has levels and paths from the top of the repository, and no accepted finding', () => {
    const findings = [
      finding({ file: 'my café.ts', endLine: 3, link: 'https://example.com/spec#part' }),
      finding({ severity: 'note', accepted: 'we know' }),
    ];
    const physicalLocation = {
      artifactLocation: { uri: 'app/my%20caf%C3%A9.ts' },
      region: { startLine: 2, endLine: 3 },
    };
    expect(resultsOf(planOf({ findings, diffPrefix: 'app/' }))).toMatchObject([
      { ruleId: 'some-rule', level: 'error', locations: [{ physicalLocation }] },
    ]);
  });

  test("places a change at its line in the user's file, though earlier changes move it", async () => {
    const transforms = [
      { name: 'header', rewrite: ({ source }) => `// one\n// two\n${source}` },
      { name: 'later', rewrite: ({ source }) => source.replace('third', 'THIRD') },
    ];
    const cwd = serverProject({ 'a.js': 'first();\nsecond();\nthird();\nfourth();\n' });
    const results = resultsOf(await plan({ cwd, transforms }));
    expect(results.map(({ ruleId }) => ruleId)).toContain('change/sdk-v2');
    expect(results.find(({ ruleId }) => ruleId === 'change/later').locations).toMatchObject([
      { physicalLocation: { artifactLocation: { uri: 'a.js' }, region: { startLine: 3 } } },
    ]);
  });
});

describe('Markdown', () => {
  test("renders other people's text as text", () => {
    const evil = '``` </details><img src=x> ![a](b) **b**';
    const files = [{ path: '<img>.ts', before: `\`\`\`\n${evil}\n`, after: `${evil}\n` }];
    const findings = [finding({ file: '<img>.ts', message: `${evil} @someone`, fix: `Use \`a<b>\`. ${evil}` })];
    const page = marked(formatMarkdown(planOf({ files, findings, changes: [change(`x:${evil}`, { notes: [evil] })] })));
    expect(page).not.toMatch(/<img|<strong>b</);
    expect(page.match(/<\/details>/g)).toHaveLength(1);
    expect(page).toContain('Use <code>a&lt;b&gt;</code>.');
  });

  test('leads with the blockers, and groups the findings of a rule', () => {
    const findings = [finding(), ...[1, 3].map((line) => finding({ severity: 'warning', line }))];
    const text = formatMarkdown(planOf({ findings, changes: [change('sdk-v2')] }));
    expect(text.match(/^### .*|^- Also.*/gm)).toEqual([
      '### Blockers',
      '### Changes',
      '### Findings',
      '- Also at `a.ts:3`',
      '### Diff',
    ]);
  });

  test('fits a GitHub comment, and says what it left out', () => {
    const text = formatMarkdown(
      planOf({
        files: many((index) => ({ path: `${index}.ts`, before: 'a\n', after: 'b\n'.repeat(500) })),
        changes: many((index) => change(`mrtr:a.ts#t${index}`, { notes: ['note '.repeat(40)] })),
        findings: many((index) => finding({ message: `long ${index}`.repeat(40) })),
      }),
    );
    expect(text.length).toBeLessThan(65_536);
    expect(text.match(/more items did not fit/g)).toHaveLength(3);
  });
});
