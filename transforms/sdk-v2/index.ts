// Moves each package from @modelcontextprotocol/sdk 1.x to the 2.x packages.
import { reportAt } from '../../src/edit/report.js';
import { entry, indexOf } from '../../src/model/flow.js';
import type { Model } from '../../src/model/model.js';
import { ts } from '../../src/model/typescript.js';
import type { Package } from '../../src/workspace/manifest.js';
import { NOTHING, type Outcome } from '../transform.js';
import { moveContexts } from './context.js';
import { dropResultSchema, moveHandler } from './handlers.js';
import { moveImports, sdkSpecifiers } from './imports.js';
import { moveManifest } from './manifest.js';
import { Migration } from './migration.js';
import { moveRegistration } from './registrations.js';
import { CLIENT_NOTE, SERVER_NOTES, STILL_SDK_1 } from './rules.js';
import { moveTypes } from './types.js';

export function sdkV2(model: Model): Outcome {
  if (!model.files.some((file) => sdkSpecifiers(file).length > 0)) return NOTHING;
  const packages = new Map<Package, ts.SourceFile[]>();
  for (const file of model.flowWithTests.files)
    entry(packages, model.tree.packageOf(file.fileName), () => []).push(file);
  const migrations = [...packages].map(([home, files]) => migrate(new Migration(model, home, files)));
  return {
    drafts: migrations.map(({ draft }) => draft).filter(({ edits }) => edits.size > 0),
    reports: migrations.flatMap(({ reports }) => reports),
    frozen: migrations.flatMap(({ home, reports }) =>
      reports.filter(({ severity }) => severity === 'blocker').map((by) => ({ folder: home.folder, by })),
    ),
  };
}

function migrate(migration: Migration): Migration {
  const { draft, files } = migration;
  for (const file of files) {
    for (const call of indexOf(file).calls.filter(ts.isCallExpression)) {
      moveRegistration(migration, call);
      moveHandler(migration, call);
      dropResultSchema(migration, call);
    }
    moveContexts(migration, file);
    moveTypes(migration, file);
  }
  for (const file of files) moveImports(migration, file);
  moveManifest(migration, false);
  const [first] = files.flatMap(sdkSpecifiers);
  if (first) draft.ifSkipped.push(reportAt(first, STILL_SDK_1));
  draft.notes.push(...(migration.hasServer ? SERVER_NOTES : []), ...(migration.hasClient ? [CLIENT_NOTE] : []));
  return migration;
}
