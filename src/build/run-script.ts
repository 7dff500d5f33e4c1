// Ships in dist, where it runs the scripts that code-cache.ts makes.
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

/** Those that have run, by the path of their compiled code. */
export const scripts = new Map<string, Script>();

/** Only the Node that made the build finds its compiled code. Any other compiles the script as usual. */
export function runScript(name: string): unknown {
  const filename = fileURLToPath(new URL(name, import.meta.url));
  const cache = `${filename}.${process.version}-${process.platform}-${process.arch}.cache`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  scripts.set(cache, script);
  return script.runInThisContext();
}
