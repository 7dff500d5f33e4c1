// Keeps the copied support modules up to date. It runs last, when all that the server imports from them is known.
import { posix } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import semver from 'semver';
import { supportModuleOf } from '../../src/analysis/sources.js';
import { allSources, filesOnDisk, usesByFolder } from '../../src/edit/copies/folders.js';
import { RECORD_FILE, readRecord } from '../../src/edit/copies/record.js';
import { type FolderUpdate, mergeMark, updateOf } from '../../src/edit/copies/update.js';
import { WHOLE } from '../../src/edit/copies/uses.js';
import { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { ownPackage } from '../../src/workspace/own-package.js';
import { type Outcome, joinOutcomes } from '../transform.js';
import { identityReports } from './identity.js';
import { supportConflict, supportOutdated } from './rules.js';

export function support(model: Model): Outcome {
  const { tree } = model;
  const { sources } = tree.workspace;
  const named = new Set([
    ...usesByFolder(model, tree, sources).keys(),
    ...sources.filter(supportModuleOf).map(posix.dirname),
  ]);
  if (named.size === 0) return joinOutcomes([]);
  const uses = usesByFolder(model, tree, [...new Set([...allSources(tree), ...tree.editedPaths()])]);
  return joinOutcomes(
    [...named].sort().map((folder): Outcome => {
      const update = updateOf(model, tree, folder, uses.get(folder) ?? []);
      const conflicts = conflictsOf(model, folder, update);
      return {
        drafts: update.texts.size > 0 ? [draftOf(model, folder, update)] : [],
        reports: [...conflicts, ...identityReports(model, folder, update)],
        frozen: conflicts.map((by) => ({ folder: tree.packageOf(`${folder}/x`).folder, by })),
      };
    }),
  );
}

function draftOf(model: Model, folder: string, { texts }: FolderUpdate): Draft {
  const draft = new Draft(
    `support:${folder}`,
    `${filesOnDisk(model, folder).length === 0 ? 'Copy' : 'Update'} the support modules`,
  );
  for (const [path, text] of texts) draft.files.set(path, text);
  const existing = [...texts.keys()].find((path) => model.tree.workspace.read(path) !== undefined);
  if (existing) draft.ifSkipped.push(supportOutdated.in({ path: existing }, 'skipped'));
  return draft;
}

function conflictsOf({ tree }: Model, folder: string, { texts, conflicts, missing }: FolderUpdate): Report[] {
  const version = semver.valid(readRecord(tree, folder)?.version);
  const changes = [...texts.keys(), ...conflicts.keys()];
  if (version && semver.gt(version, ownPackage.version) && changes.length + missing.length > 0)
    return [supportConflict.in({ path: posix.join(folder, RECORD_FILE) }, 'newer', version)];
  const ignored = changes.find((path) => tree.workspace.isIgnored(path) && tree.workspace.read(path) !== undefined);
  if (ignored) return [supportConflict.in({ path: ignored }, 'ignored')];
  return [
    ...[...conflicts].map(([path, upstream]): Report => {
      if (upstream === undefined) return supportConflict.in({ path }, 'unused');
      const own = tree.text(path)!.replaceAll('\r\n', '\n');
      const diff = createTwoFilesPatch(`a/${path}`, `b/${path}`, own, upstream).replace(/^=+\n/m, '');
      return { ...supportConflict.in({ path }, 'edited', mergeMark(path, upstream)), diff };
    }),
    ...missing.map(({ specifier, module, name }) =>
      supportConflict.at(specifier, 'missing', name === WHOLE ? 'code' : name, module),
    ),
  ];
}
