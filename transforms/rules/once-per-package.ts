import { type Report, type Rule, reportAt } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { firstInEachPackage } from '../../src/model/packages.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';

/** Reports the first of the nodes in each package. */
export function oncePerPackage(model: Model, nodes: ts.Node[], rule: Rule): Report[] {
  return firstInEachPackage(model, nodes).map((node) => reportAt(node, rule));
}
