// A file that met its project's formatter still does. One that did not is left as the transforms wrote it.
import { posix } from 'node:path';
import type { Options } from 'prettier';
import { SUPPORT_FOLDER } from '../../analysis/sources.js';
import { TYPESCRIPT_FILE } from '../../analysis/syntax/syntax.js';
import type { Model } from '../../model/model.js';
import { type TextEdit, applyEdits } from '../../workspace/text-edit.js';
import type { Tree } from '../../workspace/tree.js';
import { SOURCE_FILE } from '../../workspace/workspace.js';
import { styleOf } from '../style.js';
import { formatterOf } from './formatter-settings.js';
import { lineEdits } from './line-edits.js';

/** Another version of Prettier, or Biome, prints a few lines in its own way. Past this share, the file is unformatted. */
const MAX_ODD_SHARE = 0.1;
const SAMPLE_LENGTH = 20_000;
const COMMON_WIDTHS = [80, 100, 120];

type Format = (text: string) => Promise<string | undefined>;

export async function keepFormat(start: Model, tree: Tree): Promise<Tree> {
  const edits = new Map<string, TextEdit[]>();
  for (const { path, before, after } of tree.changesSince(start.tree)) {
    const isOwn = posix.basename(posix.dirname(path)) !== SUPPORT_FOLDER;
    const isFormatted = SOURCE_FILE.test(path) || /(?<!\bpackage)\.jsonc?$/.test(path);
    if (before === undefined || after === undefined || !isOwn || !isFormatted) continue;
    const options = formatterOf(start, path)?.options;
    if (!options) continue;
    const candidates = await likely(start, path, [options, ...guesses(start, path, options)]);
    edits.set(path, await formatEdits(path, before, after, candidates));
  }
  return tree.with(edits);
}

/** Settings that come from a package cannot be read, but the file shows most of them. */
function guesses({ sources, tree }: Model, path: string, known: Options): Options[] {
  const file = SOURCE_FILE.test(path) ? sources.file(tree, path) : undefined;
  if (!file) return [];
  const { indent, quote, semicolons } = styleOf(file);
  const shown: Options = {
    ...(indent === '\t' ? { useTabs: true } : { useTabs: false, tabWidth: indent.length }),
    singleQuote: quote === "'",
    semi: semicolons,
    bracketSpacing: !/^import \{\w/m.test(file.text),
    arrowParens: /[(, ]\w+ =>/.test(file.text) && !/\(\w+\) =>/.test(file.text) ? 'avoid' : 'always',
    trailingComma: /,\s*\n\s*\)/.test(file.text) ? 'all' : /,\s*\n\s*[\]}]/.test(file.text) ? 'es5' : 'none',
  };
  const widths = known.printWidth ? [known.printWidth] : COMMON_WIDTHS;
  return widths.map((printWidth) => ({ ...shown, ...known, printWidth }));
}

/** Prettier takes seconds over a large file, so settings that a sample of its statements is far from are not tried on it. */
async function likely({ sources, tree }: Model, path: string, candidates: Options[]): Promise<Options[]> {
  const file = SOURCE_FILE.test(path) ? sources.file(tree, path) : undefined;
  if (!file || file.text.length < SAMPLE_LENGTH * 5) return candidates;
  let sample = '';
  for (const { pos, end } of file.statements)
    if (sample.length + end - pos < SAMPLE_LENGTH) sample += file.text.slice(pos, end);
  if (sample.length < SAMPLE_LENGTH / 2) return candidates;
  const texts = await Promise.all(candidates.map((options) => formatted(path, sample, options)));
  return candidates.filter((_, index) => oddShare(sample, texts[index] ?? sample) < MAX_ODD_SHARE * 2);
}

function oddShare(text: string, formattedText: string): number {
  return lineEdits(text, formattedText).reduce((sum, { start, end }) => sum + end - start, 0) / text.length;
}

async function formatEdits(path: string, before: string, after: string, candidates: Options[]): Promise<TextEdit[]> {
  let nearest: { format: Format; share: number } | undefined;
  for (const options of candidates) {
    const format: Format = (text) => formatted(path, text, options);
    const old = await format(before);
    if (old === undefined) return [];
    if (old === before) return lineEdits(after, (await format(after)) ?? after);
    const share = oddShare(before, old);
    if (share < (nearest?.share ?? MAX_ODD_SHARE)) nearest = { format, share };
    // Guesses are for settings that are wholly wrong.
    if (share < MAX_ODD_SHARE / 5) break;
  }
  return nearest ? onlyNewLines(before, after, nearest.format) : [];
}

/** The formatter's edits to the lines that the migration wrote, if the code then means the same. */
async function onlyNewLines(before: string, after: string, format: Format): Promise<TextEdit[]> {
  const whole = (await format(after)) ?? after;
  const written = lineEdits(after, before);
  const edits = lineEdits(after, whole).filter((edit) =>
    written.some(
      ({ start, end }) => start < Math.max(edit.end, edit.start + 1) && edit.start < Math.max(end, start + 1),
    ),
  );
  return edits.length > 0 && (await format(applyEdits(after, edits))) === whole ? edits : [];
}

/** Undefined where Prettier refuses the text or the settings. */
async function formatted(path: string, text: string, options: Options): Promise<string | undefined> {
  const parser = TYPESCRIPT_FILE.test(path) ? 'typescript' : SOURCE_FILE.test(path) ? 'babel' : 'json';
  const [{ format }, ...plugins] = await Promise.all([
    import('prettier/standalone'),
    import('prettier/plugins/estree'),
    parser === 'typescript' ? import('prettier/plugins/typescript') : import('prettier/plugins/babel'),
  ]);
  return format(text, { ...options, parser, plugins, filepath: path, endOfLine: 'auto' }).catch(() => undefined);
}
