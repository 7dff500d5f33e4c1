// The settings of a project's formatter, as Prettier's options. Biome and oxfmt print as Prettier does.
// A configuration that is code is read and never run, so only its literals count.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Options } from 'prettier';
import semver from 'semver';
import { findAll, nameOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../../model/model.js';
import { foldersAbove, foldersUpFrom } from '../../workspace/catalogs.js';
import { isObject } from '../../workspace/is-object.js';
import { type Manifest, declaredRange } from '../../workspace/manifest.js';
import { SOURCE_FILE } from '../../workspace/workspace.js';
import { parseYaml } from '../../workspace/yaml.js';
import { readJson } from './json-lists.js';

const CODE = ['js', 'mjs', 'cjs', 'ts', 'mts', 'cts'];
export const PRETTIER_CONFIGS = [
  '.prettierrc',
  ...['json', 'json5', 'yaml', 'yml', 'toml', ...CODE].map((ending) => `.prettierrc.${ending}`),
  ...CODE.map((ending) => `prettier.config.${ending}`),
];
export const BIOME_CONFIGS = ['biome.json', 'biome.jsonc'];
const OXFMT_CONFIGS = ['.oxfmtrc.json', '.oxfmtrc.jsonc'];

const OPTION =
  /^(?:printWidth|tabWidth|useTabs|semi|singleQuote|quoteProps|jsxSingleQuote|trailingComma|bracketSpacing|bracketSameLine|arrowParens|objectWrap|experimental\w+)$/;

type Fields = Record<string, unknown>;

export interface Formatter {
  tool: 'prettier' | 'biome' | 'oxfmt';
  options: Options;
}

/** Undefined for a file that no formatter looks after. */
export function formatterOf(model: Model, path: string): Formatter | undefined {
  const { tree } = model;
  const folders = foldersAbove(tree, posix.dirname(path));
  const read = (folder: string, name: string): string | undefined => tree.text(posix.join(folder, name));
  const from = (folder: string): string =>
    posix.relative(
      posix.join('/', tree.workspace.diffPrefix, folder),
      posix.join('/', tree.workspace.diffPrefix, path),
    );
  const manifests = folders.map((folder) => readJson<Manifest>(read(folder, 'package.json')) ?? {});
  const rangeOf = (name: string): string | undefined =>
    manifests.map((each) => declaredRange(each, name)).find(Boolean);
  const editor: Options = Object.assign(
    {},
    ...folders.toReversed().map((each) => editorOptions(read(each, '.editorconfig'), from(each))),
  );
  const prettier = (own: Options): Formatter | undefined => {
    if (folders.some((folder) => isIgnored(read(folder, '.prettierignore'), from(folder)))) return undefined;
    const isOld = (semver.coerce(rangeOf('prettier'))?.major ?? 3) < 3;
    return { tool: 'prettier', options: { ...(isOld && { trailingComma: 'es5' }), ...editor, ...own } };
  };

  for (const [index, folder] of folders.entries()) {
    const find = (names: string[]): string | undefined =>
      names.map((name) => posix.join(folder, name)).find((each) => tree.text(each) !== undefined);
    const [biome, oxfmt, own] = [BIOME_CONFIGS, OXFMT_CONFIGS, PRETTIER_CONFIGS].map(find);
    const biomeConfig = biome ? (readJson<BiomeConfig>(tree.text(biome)) ?? {}) : undefined;
    if (biomeConfig && biomeConfig.formatter?.enabled !== false)
      return { tool: 'biome', options: { useTabs: true, ...editor, ...biomeOptions(biomeConfig) } };
    if (oxfmt)
      return {
        tool: 'oxfmt',
        options: { printWidth: 100, ...editor, ...optionsIn(fieldsOf(model, oxfmt), from(folder)) },
      };
    if (own || manifests[index]!.prettier)
      return prettier(optionsIn(own ? fieldsOf(model, own) : manifests[index]!.prettier, from(folder)));
  }
  if (rangeOf('oxfmt')) return { tool: 'oxfmt', options: { printWidth: 100, ...editor } };
  if (rangeOf('@biomejs/biome')) return { tool: 'biome', options: { useTabs: true } };
  const isRun = manifests.some(({ scripts }) => /\bprettier\b/.test(JSON.stringify(scripts ?? {})));
  return rangeOf('prettier') || isRun ? prettier({}) : undefined;
}

function fieldsOf({ tree, sources }: Model, path: string): unknown {
  const text = tree.text(path)!;
  if (path.endsWith('.toml')) return parseYaml(text.replace(/^\[[^]*/m, '').replaceAll(/ *= */g, ': ')).toJSON();
  if (!SOURCE_FILE.test(path))
    return /^\s*(?:\{\s*"|\/[/*])/.test(text) ? readJson(text) : parseYaml(text.replaceAll('\t', ' ')).toJSON();
  const file = sources.file(tree, path);
  const objects = file ? findAll(file, ts.isObjectLiteralExpression) : [];
  const config = objects.find(({ properties }) => properties.some((each) => OPTION.test(nameOf(each) ?? '')));
  return config && literalOf(config);
}

function literalOf(expression: ts.Node): unknown {
  const node = unwrap(expression);
  if (ts.isArrayLiteralExpression(node)) return node.elements.map(literalOf);
  if (!ts.isObjectLiteralExpression(node)) return ts.isStringLiteralLike(node) ? node.text : readJson(node.getText());
  const properties = node.properties.filter(ts.isPropertyAssignment);
  return Object.fromEntries(properties.map((each) => [nameOf(each), literalOf(each.initializer)]));
}

/** Plug-ins are left out, since to load one is to run it. */
function optionsIn(config: unknown, path: string): Options {
  if (!isObject(config)) return {};
  const overrides: unknown[] = Array.isArray(config.overrides) ? config.overrides : [];
  const layers = overrides.filter(isObject).filter(({ files }) => [files].flat().some((glob) => matches(glob, path)));
  const all: Fields = Object.assign({}, config, ...layers.map(({ options }) => options));
  return Object.fromEntries(Object.entries(all).filter(([key, value]) => OPTION.test(key) && value !== undefined));
}

interface BiomeConfig {
  formatter?: Fields;
  javascript?: { formatter?: Fields };
}

function biomeOptions(config: BiomeConfig): Options {
  const own = { ...config.formatter, ...config.javascript?.formatter };
  const is = (value: unknown, wanted: string): boolean | undefined =>
    value === undefined ? undefined : value === wanted;
  const options = {
    ...own,
    printWidth: own.lineWidth,
    tabWidth: own.indentWidth ?? own.indentSize,
    useTabs: is(own.indentStyle, 'tab'),
    semi: is(own.semicolons, 'always'),
    singleQuote: is(own.quoteStyle, 'single'),
    jsxSingleQuote: is(own.jsxQuoteStyle, 'single'),
    trailingComma: own.trailingCommas ?? own.trailingComma,
    quoteProps: own.quoteProperties === 'preserve' ? 'preserve' : undefined,
    arrowParens: own.arrowParentheses === 'asNeeded' ? 'avoid' : undefined,
  };
  return optionsIn(options, '');
}

function editorOptions(text: string | undefined, path: string): Options {
  const sections = (text ?? '').split(/^\[(.*)\][ \t\r]*$/m);
  const lines = sections.filter((_, index) => index % 2 === 0 && index > 0 && matches(sections[index - 1], path));
  const value = (key: string): string | undefined =>
    [...lines.join('\n').matchAll(new RegExp(`^\\s*${key}\\s*=\\s*(\\w+)`, 'gm'))].at(-1)?.[1];
  const style = value('indent_style');
  const options = {
    printWidth: Number(value('max_line_length')) || undefined,
    tabWidth: Number(value('indent_size')) || Number(value('tab_width')) || undefined,
    useTabs: style === undefined ? undefined : style === 'tab',
  };
  return optionsIn(options, '');
}

/** Where a pattern is taken back with `!`, the file is tried: only one that meets the settings is formatted. */
function isIgnored(list: string | undefined, path: string): boolean {
  const patterns = (list ?? '').split(/\r?\n/).filter((line) => /^[^#\s]/.test(line));
  const folders = foldersUpFrom(path).slice(0, -1);
  return (
    !patterns.some((pattern) => pattern.startsWith('!')) &&
    patterns.some((pattern) => folders.some((each) => matches(pattern.trim().replace(/\/$/, ''), each)))
  );
}

/** A pattern with no slash is for the file's name, in any folder. */
function matches(glob: unknown, path: string): boolean {
  if (typeof glob !== 'string' || !/[^/]/.test(glob)) return false;
  return picomatch.isMatch(path, glob.replace(/^\.?\//, ''), { dot: true, basename: !glob.includes('/') });
}
