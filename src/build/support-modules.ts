import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { globbySync } from 'globby';
import { format, version } from 'prettier';
import stripTypes from 'ts-blank-space';
import { outlineOf } from './outline.js';

const CACHE = 'node_modules/.cache/support-modules';

/**
 * Writes each support module as TypeScript, ESM and CommonJS, with its comments and blank lines.
 * The sources are in folders by job, and a migrated server has its copies in one folder.
 */
export async function buildSupportModules(from: string, to: string, outlines: string): Promise<void> {
  for (const folder of [to, outlines]) mkdirSync(folder, { recursive: true });
  for (const file of globbySync('**/*.ts', { cwd: from })) {
    const target = join(to, basename(file, '.ts'));
    if (existsSync(`${target}.ts`)) throw new Error(`${file}: another support module has this name`);
    const source = readFileSync(join(from, file), 'utf8').replace(
      /(?<=from '\.)\.?(?:\/[\w.-]+)*(?=\/[\w-]+\.js')/g,
      '',
    );
    const esm = await tidy(stripTypes(withoutTypeComments(source)));
    for (const [form, text] of Object.entries({ ts: source, mjs: esm, cjs: await tidy(toCommonJs(esm)) })) {
      const path = `${target}.${form}`;
      writeFileSync(path, text);
      writeFileSync(join(outlines, `${basename(path)}.json.gz`), gzipSync(JSON.stringify(outlineOf(path, text))));
    }
  }
}

function withoutTypeComments(source: string): string {
  return source.replace(/^\/\*\*(?:(?!\*\/)[^])*\*\/\n(?=(?:export )?(?:interface|type) )/gm, '');
}

function toCommonJs(esm: string): string {
  const declaration = /^export ((?:async )?(?:function\*?|const|class) (\w+))/gm;
  const names = [...esm.matchAll(declaration)].map((match) => match[2]);
  const body = esm
    .replace(/^import \{([^}]*)\} from ('[^']+');/gm, (_all, list: string, from: string) => {
      return `const {${list.replaceAll(' as ', ': ')}} = require(${from});`;
    })
    .replace(/^import \* as (\w+) from ('[^']+');/gm, 'const $1 = require($2);')
    .replace(declaration, '$1');
  return `'use strict';\n\n${body}\nmodule.exports = { ${names.join(', ')} };\n`;
}

/** Formatting takes most of a build's time, so its results are kept. */
async function tidy(code: string): Promise<string> {
  const cached = join(CACHE, createHash('sha256').update(`${version} ${code}`).digest('hex'));
  if (existsSync(cached)) return readFileSync(cached, 'utf8');
  const text = await format(code, { parser: 'babel', singleQuote: true, printWidth: 120 });
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(cached, text);
  return text;
}
