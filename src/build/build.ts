import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { globbySync } from 'globby';
import { cacheScripts, moveChunksToScripts } from './code-cache.js';
import { licencesOf } from './licences.js';
import { parserOnly } from './parser.js';
import { buildSupportModules } from './support-modules.js';

rmSync('dist', { recursive: true, force: true });

// What every run loads is a development dependency and is bundled, since Node is slow to load many small files.
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8')) as { dependencies: Record<string, string> };
const { metafile } = await build({
  entryPoints: {
    cli: 'src/cli/main.ts',
    index: 'src/index.ts',
    'jscodeshift-worker': 'src/jscodeshift/worker.ts',
    'run-script': 'src/build/run-script.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  metafile: true,
  external: Object.keys(dependencies),
  mainFields: ['module', 'main'],
  // Bundled CommonJS packages require Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  plugins: [parserOnly(['{src,transforms}/**/*.ts', '!src/build'])],
  platform: 'node',
  format: 'esm',
  target: 'node20',
});
writeFileSync('dist/third-party-licences.txt', licencesOf(metafile));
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
await buildSupportModules('src/support', 'dist/support', 'dist/outlines');
moveChunksToScripts('dist');
await cacheScripts('dist', globbySync('fixtures/examples/*', { onlyDirectories: true }));

if (!process.argv.includes('--no-types')) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const flags = ['--ignoreConfig', '--noCheck', '--declaration', '--emitDeclarationOnly', '--module', 'nodenext'];
  execFileSync(process.execPath, [tsc, 'src/index.ts', ...flags, '--rootDir', '.', '--outDir', 'dist/types']);

  // tsc declares every module. Only those that the public types mention are shipped.
  const list = [tsc, 'dist/types/src/index.d.ts', '--ignoreConfig', '--listFilesOnly', '--module', 'nodenext'];
  const mentioned = execFileSync(process.execPath, list, { encoding: 'utf8' });
  for (const file of globbySync('dist/types/**')) if (!mentioned.includes(file)) rmSync(file);
}
