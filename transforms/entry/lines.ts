// The lines of a 2026 branch. Their text is written last, once it is known which of them are needed.
import { code } from '../../src/edit/code.js';
import { type Binding, freeBindings } from '../../src/analysis/syntax/scope.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';

export interface Line {
  text: () => string;
  declares: Binding[];
  /** The code that it is a copy of. */
  nodes: ts.Node[];
  /** A declaration that can go if nothing uses it. */
  isRemovable: boolean;
  /** For `if` and `try`: each head, such as `else`, with its lines. */
  clauses?: { head: () => string; lines: Line[] }[];
}

export function compound(anchor: ts.Node, nodes: ts.Node[], clauses: NonNullable<Line['clauses']>): Line {
  const text = (): string =>
    clauses.map(({ head, lines }) => code(anchor)`${head()} {\n  ${lines.map((line) => line.text())}\n}`).join(' ');
  return { text, declares: [], nodes, isRemovable: false, clauses };
}

/** `used` grows by what the kept lines use, and `declared` by what they declare. */
export function withoutUnused(lines: Line[], used: Set<Binding>, declared: Binding[]): Line[] {
  return lines.reduceRight<Line[]>((later, line) => {
    if (line.isRemovable && !line.declares.some((binding) => used.has(binding))) return later;
    for (const clause of line.clauses?.toReversed() ?? []) clause.lines = withoutUnused(clause.lines, used, declared);
    for (const node of line.nodes) for (const binding of freeBindings(node)) used.add(binding);
    declared.push(...line.declares);
    return [line, ...later];
  }, []);
}
