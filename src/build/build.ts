import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { buildSupportModules } from './support-modules.js';

rmSync('dist', { recursive: true, force: true });

await build({
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  external: existsSync('src/plan/plan.ts') ? [] : ['../plan/plan.js'],
  platform: 'node',
  format: 'esm',
  target: 'node20',
});
await buildSupportModules('src/support', 'dist/support');

if (!process.argv.includes('--no-types')) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const flags = ['--ignoreConfig', '--noCheck', '--declaration', '--emitDeclarationOnly', '--module', 'nodenext'];
  execFileSync(process.execPath, [tsc, 'src/index.ts', ...flags, '--rootDir', '.', '--outDir', 'dist/types']);
}
