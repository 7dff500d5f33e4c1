import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { formatHtml } from '../../src/report/html.js';
import { ROOT, makeProject } from '../helpers/project.js';
import { BIN, SERVER, change, cli, finding, planOf, program, serverProject, treeOf } from './run.js';

const executablePath = process.env.CHROMIUM ?? program('chromium', 'chromium-browser', 'google-chrome');

describe.skipIf(!executablePath)('the HTML report in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  async function open(html, options = {}) {
    const url = pathToFileURL(join(makeProject({ 'report.html': html }), 'report.html')).href;
    const page = await browser.newPage({ offline: true, ...options });
    const troubles = [];
    page.on('request', (request) => request.url() !== url && troubles.push(request.url()));
    page.on('pageerror', (error) => troubles.push(error.message));
    page.on('console', (entry) => troubles.push(entry.text()));
    await page.goto(url);
    return { page, troubles };
  }

  test('the command that it builds applies the ticked changes to a real project', async () => {
    const project = serverProject({ "it's, odd.js": 'old();\n', 'b.js': 'old();\n' });
    const { stdout } = cli(project, '--format', 'html', '--transform', join(ROOT, 'fixtures/cli/rename-old.cjs'));
    const { page, troubles } = await open(stdout);
    expect(await page.textContent('h1')).toMatch(/^Ready/);
    expect(await page.locator('.d2h-file-side-diff ins').allTextContents()).toContain('registerTool');

    await page.click('#none');
    await page.getByRole('checkbox', { name: 'odd.js' }).check();
    const command = await page.textContent('#command');
    const script = command.replace('mcp-stateless', () => '"$0" "$1"');
    expect(spawnSync('sh', ['-c', script, process.execPath, BIN], { cwd: project }).status).toBe(0);
    expect(treeOf(project)).toMatchObject({ "it's, odd.js": 'fresh();\n', 'b.js': 'old();\n', 'server.js': SERVER });
    expect(troubles).toEqual([]);
  });

  test('works by keyboard, and ticks follow what changes need', async () => {
    const changes = [
      change('sdk-v2'),
      change('mrtr:a.ts#x', { needs: ['sdk-v2'] }),
      change('mrtr:a.ts#y', { needs: ['sdk-v2'] }),
      change('entry', { needs: ['mrtr:a.ts#x', 'mrtr:a.ts#y'] }),
    ];
    const { page } = await open(formatHtml(planOf({ changes }), { command: ['mcp-stateless', '.'], selection: [] }));
    async function toggle(id) {
      for (let tabs = 0; (await page.evaluate(() => document.activeElement.value)) !== id; tabs++) {
        expect(tabs).toBeLessThan(40);
        await page.keyboard.press('Tab');
      }
      await page.keyboard.press('Space');
      return page.textContent('#command');
    }
    expect(await toggle('sdk-v2')).toBe('# Tick a change');
    expect(await toggle('mrtr:a.ts#y')).toBe('mcp-stateless . --only sdk-v2,mrtr:a.ts#y --write');
    expect(await page.textContent('#status')).toBe('2 of 4 changes ticked. Also ticked what it needs: sdk-v2.');
    expect(await toggle('entry')).toBe('mcp-stateless . --write');
    expect(await toggle('entry')).toBe('mcp-stateless . --only sdk-v2,mrtr --write');
  });

  test('source text stays text', async () => {
    const evil = `"'></script></pre><img src=x onerror=alert(1)>&amp;`;
    const files = [{ path: evil, before: `a\n${evil} old\n`, after: `a\n${evil} new\n` }];
    const findings = [finding({ file: evil, rule: evil, message: evil, fix: `\`${evil}\``, link: 'javascript:1' })];
    const changes = [change(evil, { notes: [evil], needs: [evil] })];
    const omitted = [{ ...change(`x${evil}`), reason: 'blocked' }];
    const { page, troubles } = await open(formatHtml(planOf({ root: '/<img>', files, findings, changes, omitted })));
    expect(await page.locator('img, .finding a').count()).toBe(0);
    expect(await page.textContent('.frame .marked')).toBe(`${evil} old\n`);
    expect(await page.textContent('.d2h-ins .d2h-code-line-ctn')).toBe(`${evil} new`);
    expect(await page.getAttribute('.change input', 'value')).toBe(evil);
    expect(troubles).toEqual([]);
  });

  test.each(['light', 'dark'])('follows a %s system, and fits a narrow window', async (colorScheme) => {
    const html = formatHtml(planOf({ changes: [change('sdk-v2')], findings: [finding()] }));
    const { page } = await open(html, { colorScheme, viewport: { width: 400, height: 800 } });
    const isLight = (selector, property) =>
      page.$eval(selector, (node, name) => getComputedStyle(node)[name].match(/\d+/)[0] > 128, property);
    expect(await isLight('body', 'backgroundColor')).toBe(colorScheme === 'light');
    expect(await isLight('.d2h-code-line-ctn', 'color')).toBe(colorScheme === 'dark');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
  });
});
