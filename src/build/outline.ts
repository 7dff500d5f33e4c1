// Works out what each statement of a support module declares and needs, so that a run need not parse the module.
import { parse } from '../analysis/syntax/parse.js';
import { type Binding, assignmentsTo, declaredBindings, freeBindings } from '../analysis/syntax/scope.js';
import { ts } from '../analysis/syntax/typescript.js';
import { partsOf } from '../edit/copies/fingerprint.js';
import type { Outline, Statement } from '../edit/copies/shake.js';
import { importIn } from '../edit/copies/uses.js';

const HEADER = /^(?:'use strict';\n\n)?(?:\/\/.*\n)*/;

export function outlineOf(path: string, source: string): Outline {
  const header = HEADER.exec(source)![0];
  const { file } = parse(path, source.slice(header.length)) as { file: ts.SourceFile };
  const statements = file.statements.map(describe).map((each) => ({ ...each, parts: partsOf(path, each.text) }));
  return { header, headerParts: partsOf(path, header), statements };
}

function describe(node: ts.Statement): Omit<Statement, 'parts'> {
  const full = node.getFullText();
  const gap = (node.pos === 0 ? /^\n/ : /^\n\n/).test(full) ? '\n' : '';
  const found = importIn(node);
  if (found) {
    const sibling = /^\.\/(.+)\.js$/.exec(found.from)?.[1];
    const names = found.names.map(({ local, exported, node: item }) => ({ local, exported, text: item.getText() }));
    return { gap, text: full.trim(), declares: [], needs: [], imports: { sibling, names } };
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
