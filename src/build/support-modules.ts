import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { format } from 'prettier';
import stripTypes from 'ts-blank-space';

/** Writes each support module as TypeScript, ESM and CommonJS, with its comments and blank lines. */
export async function buildSupportModules(from: string, to: string): Promise<void> {
  mkdirSync(to, { recursive: true });
  for (const file of readdirSync(from).filter((name) => name.endsWith('.ts'))) {
    const source = readFileSync(join(from, file), 'utf8');
    const esm = await tidy(stripTypes(withoutTypeComments(source)));
    const target = join(to, basename(file, '.ts'));
    writeFileSync(`${target}.ts`, source);
    writeFileSync(`${target}.mjs`, esm);
    writeFileSync(`${target}.cjs`, await tidy(toCommonJs(esm)));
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
    .replace(declaration, '$1');
  return `'use strict';\n\n${body}\nmodule.exports = { ${names.join(', ')} };\n`;
}

function tidy(code: string): Promise<string> {
  return format(code, { parser: 'babel', singleQuote: true, printWidth: 120 });
}
