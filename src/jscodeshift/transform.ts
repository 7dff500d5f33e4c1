// What `jscodeshift -t` loads. It is built as CommonJS, to dist/jscodeshift.cjs.
import { once } from 'node:events';
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { API, FileInfo, Options } from 'jscodeshift';
import type { PlanOptions } from '../plan/types.js';
import type { FileOutcome } from './single-file.js';

const outcomesByPackage = new Map<string, Promise<Map<string, FileOutcome>>>();

export default async function transform(file: FileInfo, api: API, options: Options): Promise<string | undefined> {
  const path = realpathSync(file.path);
  const folder = packageFolder(dirname(path)) ?? dirname(path);
  if (!outcomesByPackage.has(folder)) outcomesByPackage.set(folder, planPackage(folder, options));
  const outcome = (await outcomesByPackage.get(folder))?.get(path);
  if (!outcome) return undefined;
  if (outcome.before !== file.source) throw new Error('The file changed while it was being planned. Run again.');
  for (const line of outcome.reports) api.report(line);
  for (const created of options.dry ? [] : outcome.created) {
    mkdirSync(dirname(created.path), { recursive: true });
    writeFileSync(created.path, created.text);
  }
  return outcome.after;
}

function packageFolder(folder: string): string | undefined {
  if (existsSync(join(folder, 'package.json'))) return folder;
  return dirname(folder) === folder ? undefined : packageFolder(dirname(folder));
}

/** On a thread of its own, since jscodeshift would put every module that loads here through Babel, the parser too. */
async function planPackage(folder: string, { only, skip, legacy }: Options): Promise<Map<string, FileOutcome>> {
  const workerData: PlanOptions = { paths: [folder], only: names(only), skip: names(skip), legacy };
  const [outcomes] = await once(new Worker(join(__dirname, 'jscodeshift-worker.js'), { workerData }), 'message');
  return outcomes;
}

function names(option: unknown): string[] {
  return [option ?? []].flat().flatMap((value) => String(value).split(','));
}
