import { posix } from 'node:path';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { InputError } from './input-error.js';

/** The compiler options that planning needs. Folders are relative to the project's root. */
export interface TsConfig {
  allowJs?: boolean;
  outDir?: string;
  rootDir?: string;
  /** The folder that `paths` and bare specifiers start from. */
  baseUrl?: string;
  paths?: Record<string, string[]>;
}

interface RawConfig {
  extends?: string | string[];
  compilerOptions?: TsConfig;
}

type Read = (path: string) => string | undefined;

/** Follows `extends` within the project. A base in `node_modules` cannot name our folders, so it is not read. */
export function readTsConfig(path: string, read: Read, seen: string[] = []): TsConfig | undefined {
  const text = read(path);
  if (text === undefined || seen.includes(path)) return undefined;
  const errors: ParseError[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const raw = (parse(text.replace(/^\uFEFF/, ''), errors, options) ?? {}) as RawConfig;
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split('\n').length;
    throw new InputError(`${path}:${line}: not valid JSON (${printParseErrorCode(errors[0].error)})`);
  }

  const folder = posix.dirname(path);
  const config: TsConfig = {};
  for (const base of pathsIn(raw.extends).filter((name) => name.startsWith('.'))) {
    const file = posix.join(folder, base.endsWith('.json') ? base : `${base}.json`);
    Object.assign(config, readTsConfig(file, read, [...seen, path]));
  }
  const own = raw.compilerOptions ?? {};
  for (const key of ['outDir', 'rootDir', 'baseUrl'] as const) {
    for (const value of pathsIn(own[key])) config[key] = posix.join(folder, value).replace(/\/$/, '');
  }
  config.allowJs = own.allowJs ?? config.allowJs;
  if (own.paths) {
    config.paths = Object.fromEntries(Object.entries(own.paths).map(([alias, targets]) => [alias, pathsIn(targets)]));
    config.baseUrl ??= folder;
  }
  return config;
}

/** The compiler takes backslashes on every system. */
function pathsIn(value: unknown): string[] {
  return [value].flat().flatMap((each) => (typeof each === 'string' ? each.replaceAll('\\', '/') : []));
}
