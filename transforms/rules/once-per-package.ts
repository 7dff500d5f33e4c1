import { type Report, type Rule, reportAt } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { folderOf } from '../../src/model/packages.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';

/** Reports the first of the nodes in each package. */
export function oncePerPackage(model: Model, nodes: ts.Node[], rule: Rule): Report[] {
  const ordered = nodes.toSorted((a, b) => (pathOf(a) === pathOf(b) ? b.pos - a.pos : pathOf(a) < pathOf(b) ? 1 : -1));
  const firsts = new Map(ordered.map((node) => [folderOf(model, node), node]));
  return [...firsts.values()].map((node) => reportAt(node, rule));
}
