// Compiling the bundle took a third of a small run. Node 20 can keep the compiled code of a script, and not of a module.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { transformSync } from 'esbuild';
import type * as Library from '../index.js';
import type * as Loader from './run-script.js';

const LARGE_CHUNK = 100_000;
const IMPORT = /^import (?:([^;"]+) from )?"[^"]+";\n/gm;
const LAZY_IMPORT = /\bimport\((?="[\w./-]+"\))/g;
const EXPORTS = /^export \{([^}]*)\};\n/m;

/** Moves the code of each large chunk into a script. The chunk keeps its imports and exports, and runs the script. */
export function moveChunksToScripts(folder: string): void {
  for (const name of readdirSync(folder).filter((each) => each.startsWith('chunk-'))) {
    const code = readFileSync(join(folder, name), 'utf8');
    if (code.length < LARGE_CHUNK) continue;
    const imports = [...code.matchAll(IMPORT)];
    const imported = imports.flatMap(([, clause]) => clause?.replace(/\S+ as /g, '').match(/[\w$]+/g) ?? []).join();
    const [exports, list] = EXPORTS.exec(code)!;
    const exported = list!.replace(/ as \S+\b/g, '');
    const own = code.replace(IMPORT, '').replace(EXPORTS, '').replace(LAZY_IMPORT, '__import(');
    const body = transformSync(own, { define: { 'import.meta.url': '__url' } }).code;
    const script = name.replace('chunk', 'script');
    writeFileSync(
      join(folder, script),
      `(function (__url, __import, ${imported}) { 'use strict';\n${body}\nreturn {${exported}};\n})`,
    );
    writeFileSync(
      join(folder, name),
      `${imports.map(([statement]) => statement).join('')}import { runScript } from "./run-script.js";
const {${exported}} = runScript("${script}")(import.meta.url, (from) => import(from), ${imported});
${exports}`,
    );
  }
}

/** V8 compiles a function when it first runs, so the examples are planned before the code is kept. */
export async function cacheScripts(folder: string, examples: string[]): Promise<void> {
  const load = <T>(name: string): Promise<T> => import(pathToFileURL(resolve(folder, name)).href);
  for (const name of readdirSync(folder)) if (name.startsWith('script-')) await load(name.replace('script', 'chunk'));
  const { plan, formatDiff } = await load<typeof Library>('index.js');
  for (const cwd of examples) formatDiff(await plan({ cwd }));
  for (const [path, script] of (await load<typeof Loader>('run-script.js')).scripts)
    writeFileSync(path, script.createCachedData());
}
