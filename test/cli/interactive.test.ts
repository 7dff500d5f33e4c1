import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FIXTURES, ROOT, copyProject, makeProject } from '../helpers/project.js';
import { BIN, ENV, program, serverProject, treeOf } from './run.js';

// Python's standard library opens a real pseudo-terminal on Linux and macOS alike, with nothing to compile.
const python = program('python3');
const PTY = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
const FILES = { 'package.json': '{}\n', 'a.js': 'old();\n', 'b.js': 'old();\n', 'c.js': 'old();\n' };
const RENAME = ['--transform', join(ROOT, 'fixtures/cli/rename-old.cjs')];
const CTRL_C = '\u0003';

function onTerminal(cwd, ...args) {
  const words = [process.execPath, BIN, ...args];
  const child = spawn(python, ['-c', PTY, ...words], { cwd, env: { ...ENV, TERM: 'xterm-256color', CI: undefined } });
  onTestFinished(() => void child.kill());
  const closed = once(child, 'close');
  let raw = '';
  let read = 0;
  child.stdout.setEncoding('utf8').on('data', (chunk) => (raw += chunk));
  return {
    /** Waits for a text and the prompt after it, then presses a key. Returns what appeared since the last key. */
    async answer(text, key) {
      const unread = () => stripVTControlCharacters(raw.slice(read));
      await vi.waitFor(
        () => expect(unread().split(text).slice(1).join('')).toMatch(/quit without writing|Yes/),
        60_000,
      );
      const seen = unread();
      read = raw.length;
      child.stdin.write(key);
      return seen;
    },
    press: (key) => child.stdin.write(key),
    async end() {
      const [status] = await closed;
      return { status, raw, text: stripVTControlCharacters(raw) };
    },
  };
}

describe.skipIf(!python)('on a terminal', () => {
  test('accept, go back, skip and accept the rest: nothing is written before the confirmation', async () => {
    const project = makeProject(FILES);
    const terminal = onTerminal(project, '-i', ...RENAME);
    expect(await terminal.answer('Change 1 of 3', 'y')).toMatch(/-old\(\);\s+\+fresh\(\);[^]*Why: [^]*Needs: /);
    await terminal.answer('Change 2 of 3', 'b');
    await terminal.answer('Change 1 of 3', '\r');
    await terminal.answer('Change 1 of 3', 'n');
    await terminal.answer('Change 2 of 3', 'a');
    await terminal.answer('Write 2 changes to 2 files?', '');
    expect(treeOf(project)).toEqual(FILES);
    terminal.press('y');

    const { status, text } = await terminal.end();
    expect(status).toBe(0);
    expect(text).toMatch(/To repeat this selection:\s+mcp-stateless .* --only rename-old:b.js,rename-old:c.js --write/);
    expect(treeOf(project)).toEqual({ ...FILES, 'b.js': 'fresh();\n', 'c.js': 'fresh();\n' });
  });

  test.each([
    ['Ctrl-C during the review', [CTRL_C], 130],
    ['quitting', ['q'], 0],
    ['Ctrl-C at the confirmation', ['d', CTRL_C], 130],
  ])('%s writes nothing', async (_name, [key, last], code) => {
    const project = makeProject(FILES);
    const terminal = onTerminal(project, '-i', ...RENAME);
    await terminal.answer('Change 1 of 3', 'y');
    await terminal.answer('Change 2 of 3', key);
    if (last) await terminal.answer('Write 1 change to 1 file?', last);
    expect((await terminal.end()).status).toBe(code);
    expect(treeOf(project)).toEqual(FILES);
  });

  test('new files are folded until asked for, and skipping a change passes over those that need it', async () => {
    const terminal = onTerminal(copyProject(join(FIXTURES, 'examples/parcel-depot')), '-i');
    const folded = await terminal.answer('Change 1 of', 'v');
    expect(folded).toContain('New file: mcp-stateless/');
    expect(folded).not.toContain('+++ b/mcp-stateless/');
    expect(await terminal.answer('Change 1 of', 'n')).toContain('+++ b/mcp-stateless/');
    expect((await terminal.end()).text).toMatch(/Also skipped.*result-type[^]*No change was accepted/);
  });

  test('a dry run shows progress and a diff in colour', async () => {
    const { raw } = await onTerminal(serverProject()).end();
    expect(raw).toContain('Planning: ');
    expect(raw).toContain('\u001b[31m-server.tool(');
  });
});
