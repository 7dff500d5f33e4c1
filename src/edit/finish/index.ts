// The last steps of every plan. They leave the project able to ship, and to pass the checks that it passed before.
import type { Model } from '../../model/model.js';
import type { Tree } from '../../workspace/tree.js';
import type { Report } from '../report.js';
import { followInBundlers } from './bundlers.js';
import { checkDockerfiles } from './docker.js';
import { exemptSupportFolder } from './exemptions.js';
import { keepFormat } from './format.js';
import { keepImportOrder } from './import-order.js';
import { keepLintComments } from './lint-comments.js';
import { publishNewFiles } from './published-files.js';
import { followInRuntimes } from './runtimes.js';
import { Shipment, changedPackages } from './shipment.js';
import { importThroughVendorFile } from './vendor-file.js';

const STEPS = [
  importThroughVendorFile,
  publishNewFiles,
  followInBundlers,
  followInRuntimes,
  checkDockerfiles,
  exemptSupportFolder,
];

/** `start` is the project as the user has it. The reports' offsets are in that tree. */
export async function finishTree(start: Model, migrated: Tree): Promise<{ tree: Tree; reports: Report[] }> {
  const reports: Report[] = [];
  let tree = migrated;
  for (const folder of changedPackages(start.tree, migrated)) {
    const shipment = new Shipment(start, tree, folder);
    for (const step of STEPS) reports.push(...step(shipment));
    tree = shipment.tree;
  }
  const formatted = await keepFormat(start, keepImportOrder(start, tree));
  const commented = keepLintComments(start, formatted);
  return { tree: commented === formatted ? formatted : await keepFormat(start, commented), reports };
}
