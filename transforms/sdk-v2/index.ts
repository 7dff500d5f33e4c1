// Moves each package from @modelcontextprotocol/sdk 1.x to the 2.x packages.
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import type { Model } from '../../src/model/model.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { type Package, declaredRange } from '../../src/workspace/manifest.js';
import { extApps } from '../frameworks/ext-apps.js';
import { NOTHING, type Outcome } from '../transform.js';
import { assumeAppContexts, assumeSdkObjects } from './assumptions.js';
import { keepIssuerUnadvertised } from './auth-router.js';
import { checkUnnamedFiles, linkPackages } from './boundaries.js';
import { declareCapabilities } from './capabilities.js';
import { keptScripts } from './client-scripts.js';
import { moveContexts } from './context.js';
import { moveErrors } from './errors.js';
import { checkForeignServer } from './foreign-servers.js';
import { oldFrameworks, reportFrameworks } from './frameworks.js';
import { dropTypeArguments } from './generics.js';
import { dropResultSchema, moveHandler } from './handlers.js';
import { moveImports, sdkSpecifiers } from './imports.js';
import { reportInspectedSchemas } from './inspected-schemas.js';
import { mapSupportModules } from './jest-config.js';
import { reportLeftovers } from './leftovers.js';
import { liftLimits } from './limits.js';
import { checkZodOverride, moveManifest, removeSdk1 } from './manifest.js';
import { Migration } from './migration.js';
import { moveMocks } from './mocks.js';
import { CLIENT_NOTE, ORIGIN_NOTE, SERVER_NOTES } from './notes.js';
import { keepOnePage } from './paging.js';
import { checkPeers } from './peers.js';
import { checkProtocolVersions } from './protocol-versions.js';
import { moveRegistration } from './registrations.js';
import { STILL_SDK_1 } from './rules.js';
import { sharesAcrossRequests } from './shared-objects.js';
import { moveSpies } from './spies.js';
import { fitStrayKeys } from './stray-keys.js';
import { CLIENT, SDK_1, SERVER, canStay, sdkModuleOf } from './symbols.js';
import { reportTasks } from './tasks.js';
import { moveTestDoubles } from './test-doubles.js';
import { moveTypes } from './types.js';
import { checkZodMix, moveCompletable } from './zod-calls.js';

export function sdkV2(model: Model): Outcome {
  if (!model.files.some(isOnSdk1) && oldFrameworks(model).length === 0) return NOTHING;
  assumeSdkObjects(model.flowWithTests);
  if (!oldFrameworks(model).some(({ framework }) => framework === extApps)) assumeAppContexts(model.flowWithTests);
  const migrations = packagesToMove(model).map(([home, files]) => movePackage(model, home, files));
  linkPackages(model, migrations);
  releaseRoot(model, migrations);
  return {
    drafts: migrations
      .map(({ draft }) => draft)
      .filter(({ edits, dependencies }) => edits.size + dependencies.length > 0),
    reports: migrations.flatMap(({ reports }) => reports),
    frozen: migrations.flatMap(({ home, reports }) =>
      reports.filter(({ severity }) => severity === 'blocker').map((by) => ({ folder: home.folder, by })),
    ),
  };
}

function movePackage(model: Model, home: Package, files: ts.SourceFile[]): Migration {
  const whole = migrate(new Migration(model, home, files));
  const kept = keptScripts(whole);
  if (kept.length === 0) return whole;
  const rest = new Migration(
    model,
    home,
    files.filter(({ fileName }) => !kept.some(({ path }) => path === fileName)),
  );
  rest.keepsSdk1 = true;
  rest.reports.push(...kept);
  return rest.files.some(isOnSdk1) ? migrate(rest) : rest;
}

function migrate(migration: Migration): Migration {
  const { draft, files } = migration;
  for (const file of files) moveMocks(migration, file);
  for (const file of files) {
    // The plan then drops the move, so the rest would be wasted.
    if (migration.flow.budget.costlyFile) return migration;
    for (const call of indexOf(file).calls.filter(ts.isCallExpression)) {
      if (migration.gone.has(call)) continue;
      moveRegistration(migration, call);
      moveCompletable(migration, call);
      moveHandler(migration, call);
      dropResultSchema(migration, call);
      keepOnePage(migration, call);
      keepIssuerUnadvertised(migration, call);
      checkZodMix(migration, call);
      checkForeignServer(migration, call);
    }
    moveContexts(migration, file);
  }
  moveErrors(migration);
  declareCapabilities(migration);
  fitStrayKeys(migration);
  liftLimits(migration);
  checkProtocolVersions(migration);
  moveTestDoubles(migration);
  moveSpies(migration);
  reportInspectedSchemas(migration);
  for (const file of files) {
    dropTypeArguments(migration, file);
    moveTypes(migration, file);
    reportLeftovers(migration, file);
  }
  reportFrameworks(migration);
  for (const file of files) moveImports(migration, file);
  checkUnnamedFiles(migration);
  reportTasks(migration);
  if (draft.edits.size === 0) return migration;

  draft.needs.push('frameworks', 'tasks');
  if (sharesAcrossRequests(migration)) draft.needs.push('entry');
  moveManifest(migration);
  mapSupportModules(migration);
  checkZodOverride(migration);
  if (migration.hasServer) checkPeers(migration);
  const [first] = files.flatMap(sdkSpecifiers);
  if (first) draft.ifSkipped.push(STILL_SDK_1.at(first, 'skipped'));
  if (migration.hasServer) draft.notes.push(...SERVER_NOTES);
  const keepsOrigins = draft.imports.some(({ from }) => from === 'support:express-app');
  if (!keepsOrigins && files.some(({ text }) => text.includes('createMcpExpressApp'))) draft.notes.push(ORIGIN_NOTE);
  if (migration.hasClient) draft.notes.push(CLIENT_NOTE);
  return migration;
}

function isOnSdk1(file: ts.SourceFile): boolean {
  const modules = sdkSpecifiers(file).map(({ text }) => sdkModuleOf(text)!);
  return (
    modules.some((module) => module !== '' && !canStay(module)) ||
    file.text.includes(`npm:${SDK_1}`) ||
    // Its callback is handed a server of the SDK, which the file need not import.
    /['"]mcp-handler['"]/.test(file.text)
  );
}

/** A package that never names the SDK may still be handed its objects. One that is wholly on SDK 2 is done. */
function packagesToMove(model: Model): [Package, ts.SourceFile[]][] {
  const { tree, flowWithTests } = model;
  const unnamed = new Set(tree.workspace.otherSources);
  const byFolder = new Map<string, ts.SourceFile[]>();
  for (const file of flowWithTests.files)
    if (!unnamed.has(file.fileName)) getOrCreate(byFolder, tree.packageOf(file.fileName).folder, () => []).push(file);
  return [...byFolder]
    .map(([folder, files]): [Package, ts.SourceFile[]] => [tree.packageOf(`${folder}/package.json`), files])
    .filter(
      ([{ manifest, folder }, files]) =>
        files.some(isOnSdk1) ||
        oldFrameworks(model).some(({ home }) => home.folder === folder) ||
        ![SERVER, CLIENT].some((name) => declaredRange(manifest, name)),
    );
}

/** A root that declares SDK 1 for its workspaces gives it up only together with those that relied on it. */
function releaseRoot(model: Model, migrations: Migration[]): void {
  const home = model.tree.packageOf('package.json');
  const tenants = migrations.filter(
    (each) => each.home !== home && each.draft.edits.size > 0 && !declaredRange(each.home.manifest, SDK_1),
  );
  if (tenants.length === 0 || !declaredRange(home.manifest, SDK_1)) return;
  let root = migrations.find((each) => each.home === home);
  if (!root) migrations.unshift((root = new Migration(model, home, [])));
  root.draft.needs.push(...tenants.map(({ draft }) => draft.id));
  const isStillUsed =
    tenants.some(({ keepsSdk1 }) => keepsSdk1) ||
    model.tree.workspace.otherSources.some((path) => model.tree.text(path)?.includes(SDK_1));
  if (root.draft.edits.size === 0 && !isStillUsed) removeSdk1(root);
}
