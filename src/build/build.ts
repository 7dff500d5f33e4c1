import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { globbySync } from 'globby';
import { buildSupportModules } from './support-modules.js';

rmSync('dist', { recursive: true, force: true });

await build({
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts', 'jscodeshift-worker': 'src/jscodeshift/worker.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
});
await build({
  entryPoints: ['src/jscodeshift/transform.ts'],
  outfile: 'dist/jscodeshift.cjs',
  platform: 'node',
  format: 'cjs',
  target: 'node20',
});
// The HTML report carries these two inside itself.
await build({
  entryPoints: ['src/report/page/script.ts', 'src/report/page/style.css'],
  outdir: 'dist/page',
  bundle: true,
  minify: true,
});
await buildSupportModules('src/support', 'dist/support');

if (!process.argv.includes('--no-types')) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const flags = ['--ignoreConfig', '--noCheck', '--declaration', '--emitDeclarationOnly', '--module', 'nodenext'];
  execFileSync(process.execPath, [tsc, 'src/index.ts', ...flags, '--rootDir', '.', '--outDir', 'dist/types']);

  // tsc declares every module. Only those that the public types mention are shipped.
  const list = [tsc, 'dist/types/src/index.d.ts', '--ignoreConfig', '--listFilesOnly', '--module', 'nodenext'];
  const mentioned = execFileSync(process.execPath, list, { encoding: 'utf8' });
  for (const file of globbySync('dist/types/**')) if (!mentioned.includes(file)) rmSync(file);
}
