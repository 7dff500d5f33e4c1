// The support modules as a server receives them: only the declarations that its imports lead to.
import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { assetPath } from '../../workspace/assets.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { SupportHome } from '../support-files.js';
import { type Parts, partsOf } from './fingerprint.js';
import { type Use, WHOLE } from './uses.js';

const EXPORTS = /^module\.exports = \{([^}]*)\};$/;
const LINE_WIDTH = 120;

/** Of one module in one language. The build makes it. */
export interface Outline {
  header: string;
  headerParts: Parts;
  statements: Statement[];
}

export interface Statement {
  /** The blank lines before it. */
  gap: string;
  /** With its comments. */
  text: string;
  parts: Parts;
  declares: string[];
  needs: string[];
  /** For an import: the support module that it names, if any, and the items of its list. */
  imports?: { sibling?: string; names: { local: string; exported: string; text: string }[] };
}

interface Shaken {
  text: string;
  parts(): Parts[];
}

const outlines = new Map<string, Outline | undefined>();

/** By module. Their imports of one another end in `.js`. */
export function shake(form: SupportHome['form'], uses: Use[]): Map<string, Shaken> {
  const kept = new Map<string, Set<string>>();
  const need = (module: string, name: string): void => {
    const { statements } = moduleOf(module, form)!;
    const isFirst = !kept.has(module);
    const names = getOrCreate(kept, module, () => new Set());
    if (names.has(name)) return;
    names.add(name);
    for (const { declares, needs, imports, text } of statements) {
      if (imports) {
        const item = imports.names.find(({ local }) => local === name);
        if (imports.sibling && (item || imports.names.length === 0)) need(imports.sibling, item?.exported ?? WHOLE);
      } else if (declares.length === 0 ? isFirst && !EXPORTS.test(text) : name === WHOLE || declares.includes(name))
        [...declares, ...needs].forEach((each) => need(module, each));
    }
  };
  for (const use of uses) if (isDeclared(form, use)) need(use.module, use.name);
  return new Map([...kept].map(([name, names]) => [name, shaken(moduleOf(name, form)!, form, names)]));
}

export function isDeclared(form: SupportHome['form'], { module, name }: Use): boolean {
  return moduleOf(module, form)?.statements.some(({ declares }) => name === WHOLE || declares.includes(name)) ?? false;
}

export function hasModule(name: string): boolean {
  return existsSync(assetPath('dist', 'support', `${name}.ts`));
}

function shaken({ header, headerParts, statements }: Outline, form: string, kept: Set<string>): Shaken {
  const pieces: (Parts | string)[] = [headerParts];
  let text = header;
  let gap = '';
  for (const statement of statements) {
    gap ||= statement.gap;
    const own = keptText(statement, kept);
    if (own === undefined) continue;
    text += `${gap}${own}\n`;
    gap = '';
    pieces.push(own === statement.text ? statement.parts : own);
  }
  return { text, parts: () => pieces.map((piece) => (typeof piece === 'string' ? partsOf(form, piece) : piece)) };
}

function keptText({ text, declares, imports }: Statement, kept: Set<string>): string | undefined {
  const exported = EXPORTS.exec(text)?.[1]?.match(/\w+/g);
  const all = imports ? imports.names.map(({ local }) => local) : (exported ?? declares);
  const names = all.filter((name) => kept.has(name));
  if (names.length === all.length) return text;
  if (names.length === 0 && !exported) return undefined;
  if (!imports && !exported) return text;
  const items = names.map((name) => imports?.names.find(({ local }) => local === name)!.text ?? name);
  const isOnlyTypes = imports && items.every((item) => item.startsWith('type '));
  const list = isOnlyTypes ? items.map((item) => item.slice('type '.length)) : items;
  const withList = (inside: string): string => text.replace(/\{[^}]*\}/, `${isOnlyTypes ? 'type ' : ''}{${inside}}`);
  const short = withList(list.length > 0 ? ` ${list.join(', ')} ` : '');
  return short.length <= LINE_WIDTH ? short : withList(`\n${list.map((item) => `  ${item},\n`).join('')}`);
}

function moduleOf(name: string, form: SupportHome['form']): Outline | undefined {
  return getOrCreate(outlines, `${name}.${form}`, () => {
    const path = assetPath('dist', 'outlines', `${name}.${form}.json.gz`);
    return existsSync(path) ? (JSON.parse(gunzipSync(readFileSync(path)).toString()) as Outline) : undefined;
  });
}
