// A team's jscodeshift transforms, as steps of our plan.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { parse, relative, resolve } from 'node:path';
import { diffArrays } from 'diff';
import { createJiti } from 'jiti';
import jscodeshift, { type Parser, type Transform } from 'jscodeshift';
import { CATALOG } from '../../transforms/catalog.js';
import type { CustomTransform } from '../plan/types.js';
import { InputError } from '../workspace/input-error.js';

type TransformModule = { default?: unknown; parser?: string | Parser };

// Like jscodeshift, this takes TypeScript, ESM and CommonJS alike. The alias serves a transform that imports it.
const jiti = createJiti(import.meta.url, {
  fsCache: false,
  alias: { jscodeshift: resolve(createRequire(import.meta.url).resolve('jscodeshift'), '..') },
});

/** Each transform is named after its file. `report` receives what they pass to `api.report`. */
export async function loadTransforms(
  files: readonly string[],
  report: (line: string) => void,
): Promise<CustomTransform[]> {
  const transforms: CustomTransform[] = [];
  for (const file of files) {
    const name = parse(file).name.replace(/[^\w-]+/g, '-');
    if ([...CATALOG, ...transforms].some((other) => other.name === name)) {
      throw new InputError(`--transform ${file}: there is a transform named "${name}" already. Rename the file.`);
    }
    transforms.push({ name, rewrite: await loadRewrite(file, report) });
  }
  return transforms;
}

async function loadRewrite(file: string, report: (line: string) => void): Promise<CustomTransform['rewrite']> {
  if (!existsSync(file)) throw new InputError(`--transform ${file}: no such file.`);
  const loaded = await blaming(`--transform ${file} does not load`, () => jiti.import<TransformModule>(resolve(file)));
  const transform = typeof loaded.default === 'function' ? loaded.default : loaded;
  if (typeof transform !== 'function') throw new InputError(`--transform ${file} does not export a function.`);

  return async ({ path, source }) => {
    const shown = relative('.', path);
    const j = jscodeshift.withParser(loaded.parser ?? parserFor(path));
    const api = {
      j,
      jscodeshift: j,
      stats: (): void => {},
      report: (line: string): void => report(`${shown}: ${line}`),
    };
    const output: unknown = await blaming(`${file} failed on ${shown}`, async () =>
      (transform as Transform)({ path, source }, api, {}),
    );
    if (!output) return undefined;
    if (typeof output !== 'string')
      throw new InputError(`${file} must return text, such as root.toSource(), or nothing.`);
    return withLineEndsOf(source, output);
  };
}

function parserFor(path: string): string {
  if (path.endsWith('.tsx')) return 'tsx';
  return /\.[cm]?ts$/.test(path) ? 'ts' : 'babylon';
}

async function blaming<Result>(what: string, step: () => Promise<Result>): Promise<Result> {
  try {
    return await step();
  } catch (cause) {
    throw new InputError(`${what}: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
  }
}

/** jscodeshift prints every line with the system's line end. This gives kept lines theirs back, and new ones the file's. */
function withLineEndsOf(source: string, output: string): string {
  const ends = source.match(/\r?\n/g) ?? [];
  const usualEnd = ends[0] ?? '\n';
  let line = 0;
  const lines = diffArrays(source.split(/\r?\n/), output.split(/\r?\n/)).flatMap(({ value, added, removed }) =>
    value.flatMap((text) => {
      const end = added ? usualEnd : (ends[line++] ?? usualEnd);
      return removed ? [] : [text + end];
    }),
  );
  return lines.join('').replace(/\r?\n$/, '');
}
