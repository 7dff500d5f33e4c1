// The support modules as a server receives them: only the declarations that its imports lead to.
import { existsSync, readFileSync } from 'node:fs';
import { parse } from '../../analysis/syntax/parse.js';
import { type Binding, assignmentsTo, declaredBindings, freeBindings } from '../../analysis/syntax/scope.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { assetPath } from '../../workspace/assets.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { SupportHome } from '../support-files.js';
import { type Use, WHOLE, importIn } from './uses.js';

const HEADER = /^(?:'use strict';\n\n)?(?:\/\/.*\n)*/;
const EXPORTS = /^module\.exports = \{([^}]*)\};$/;
const LINE_WIDTH = 120;

interface Module {
  header: string;
  statements: Statement[];
}

interface Statement {
  /** The blank lines before it. */
  gap: string;
  /** With its comments. */
  text: string;
  declares: string[];
  needs: string[];
  /** For an import: each name's text in the list, and its name in the other module. */
  imports?: { from: string; names: Map<string, { text: string; exported: string }> };
}

export interface Shaken {
  /** By module. Imports of one another end in `.js`. */
  texts: Map<string, string>;
  /** The uses of something that no module has. */
  unknown: Use[];
}

const modules = new Map<string, Module | undefined>();

export function shake(form: SupportHome['form'], uses: Use[]): Shaken {
  const kept = new Map<string, Set<string>>();
  const unknown: Use[] = [];
  const need = (module: string, name: string): void => {
    const { statements } = moduleOf(module, form)!;
    const isFirst = !kept.has(module);
    const names = getOrCreate(kept, module, () => new Set());
    if (names.has(name)) return;
    names.add(name);
    for (const { declares, needs, imports, text } of statements) {
      const sibling = /^\.\/(.+)\.js$/.exec(imports?.from ?? '')?.[1];
      if (imports) {
        if (sibling && imports.names.has(name)) need(sibling, imports.names.get(name)!.exported);
        else if (sibling && imports.names.size === 0) need(sibling, WHOLE);
      } else if (declares.length === 0 ? isFirst && !EXPORTS.test(text) : name === WHOLE || declares.includes(name))
        [...declares, ...needs].forEach((each) => need(module, each));
    }
  };
  for (const use of uses) {
    const declared = moduleOf(use.module, form)?.statements.flatMap(({ declares }) => declares);
    if (declared && (use.name === WHOLE || declared.includes(use.name))) need(use.module, use.name);
    else unknown.push(use);
  }
  return { texts: new Map([...kept].map(([name, names]) => [name, textOf(moduleOf(name, form)!, names)])), unknown };
}

export function hasModule(name: string): boolean {
  return existsSync(assetPath('dist', 'support', `${name}.ts`));
}

function textOf({ header, statements }: Module, kept: Set<string>): string {
  let text = header;
  let gap = '';
  for (const statement of statements) {
    gap ||= statement.gap;
    const own = keptText(statement, kept);
    if (own === undefined) continue;
    text += `${gap}${own}\n`;
    gap = '';
  }
  return text;
}

function keptText({ text, declares, imports }: Statement, kept: Set<string>): string | undefined {
  const exported = EXPORTS.exec(text)?.[1]?.match(/\w+/g);
  const all = imports ? [...imports.names.keys()] : (exported ?? declares);
  const names = all.filter((name) => kept.has(name));
  if (names.length === all.length) return text;
  if (names.length === 0 && !exported) return undefined;
  if (!imports && !exported) return text;
  const items = names.map((name) => imports?.names.get(name)!.text ?? name);
  const isOnlyTypes = imports && items.every((item) => item.startsWith('type '));
  const list = isOnlyTypes ? items.map((item) => item.slice('type '.length)) : items;
  const withList = (inside: string): string => text.replace(/\{[^}]*\}/, `${isOnlyTypes ? 'type ' : ''}{${inside}}`);
  const short = withList(list.length > 0 ? ` ${list.join(', ')} ` : '');
  return short.length <= LINE_WIDTH ? short : withList(`\n${list.map((item) => `  ${item},\n`).join('')}`);
}

function moduleOf(name: string, form: SupportHome['form']): Module | undefined {
  return getOrCreate(modules, `${name}.${form}`, () => {
    if (!hasModule(name)) return undefined;
    const source = readFileSync(assetPath('dist', 'support', `${name}.${form}`), 'utf8');
    const header = HEADER.exec(source)![0];
    const { file } = parse(`${name}.${form}`, source.slice(header.length)) as { file: ts.SourceFile };
    return { header, statements: file.statements.map(describe) };
  });
}

function describe(node: ts.Statement): Statement {
  const full = node.getFullText();
  const gap = (node.pos === 0 ? /^\n/ : /^\n\n/).test(full) ? '\n' : '';
  const found = importIn(node);
  if (found) {
    const names = found.names.map(
      ({ local, exported, node: item }) => [local, { text: item.getText(), exported }] as const,
    );
    return { gap, text: full.trim(), declares: [], needs: [], imports: { from: found.from, names: new Map(names) } };
  }
  const needs = [...freeBindings(node), ...declaredBindings(node).flatMap(firstReaderOf)].map(({ name }) => name);
  return { gap, text: full.trim(), declares: declaredBindings(node).map(({ name }) => name), needs };
}

/** A variable that is only ever assigned fails `noUnusedLocals`, so it brings a declaration that reads it. */
function firstReaderOf(binding: Binding): Binding[] {
  const targets: ts.Node[] = assignmentsTo(binding).map(({ left }) => left);
  const read = targets.length > 0 ? binding.references.find((each) => !targets.includes(each)) : undefined;
  return read ? declaredBindings(ts.findAncestor(read, (each) => ts.isSourceFile(each.parent))!) : [];
}
