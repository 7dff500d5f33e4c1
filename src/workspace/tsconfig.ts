import { posix } from 'node:path';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { InputError } from './input-error.js';

/** The compiler options that planning needs. Folders are relative to the project's root. */
export interface TsConfig {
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
  for (const base of [raw.extends ?? []].flat().filter((name) => name.startsWith('.'))) {
    const file = posix.join(folder, base.endsWith('.json') ? base : `${base}.json`);
    Object.assign(config, readTsConfig(file, read, [...seen, path]));
  }
  const own = raw.compilerOptions ?? {};
  for (const key of ['outDir', 'rootDir', 'baseUrl'] as const) {
    if (typeof own[key] === 'string') config[key] = posix.join(folder, own[key]).replace(/\/$/, '');
  }
  if (own.paths) Object.assign(config, { paths: own.paths, baseUrl: config.baseUrl ?? folder });
  return config;
}
