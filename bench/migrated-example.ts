import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const ROOT = resolve(import.meta.dirname, '..');

/** A migrated and built copy of an example server. It borrows our node_modules, and lasts as long as the script. */
export function migratedExample(name: string, ...flags: string[]): string {
  const scratch = mkdtempSync(join(tmpdir(), 'mcp-stateless-example-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  const project = join(scratch, name);
  cpSync(join(ROOT, 'fixtures/examples', name), project, { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(scratch, 'node_modules'));
  execFileSync(process.execPath, [join(ROOT, 'bin/mcp-stateless.js'), project, ...flags, '--write'], { stdio: 'pipe' });
  if (existsSync(join(project, 'tsconfig.json')))
    execFileSync(process.execPath, [join(ROOT, 'node_modules/typescript7/bin/tsc')], {
      cwd: project,
      stdio: 'inherit',
    });
  return project;
}
