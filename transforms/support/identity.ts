// Says where the support modules cannot know who a user is as well as the server's own code does.
import { posix } from 'node:path';
import { supportModuleOf } from '../../src/analysis/sources.js';
import { filesOnDisk } from '../../src/edit/copies/folders.js';
import type { FolderUpdate } from '../../src/edit/copies/update.js';
import type { Report } from '../../src/edit/report.js';
import { IDENTITY_MODULE } from '../../src/edit/support-files.js';
import { identifyingHeadersOf } from '../../src/model/identity.js';
import type { Model } from '../../src/model/model.js';
import { untracedIdentity, userByCredential } from './rules.js';

/** Handles and idempotency keys outlast a request, so it matters for them who the user is. */
const KEEPS_FOR_USERS = /\b(?:enable(?:Handles|Idempotency)|bridge(?:Http|Fetch))\(/;
const NAMES_USER = /\.(?:user|userId|member|principal|auth)\s*=[^=]|\bset\(\s*['"]user|BearerAuth|passport|\buser[,: ]/;

export function identityReports(model: Model, folder: string, { texts }: FolderUpdate): Report[] {
  const { tree } = model;
  const path = [...filesOnDisk(model, folder), ...tree.editedPaths(), ...texts.keys()].find(
    (each) => posix.dirname(each) === folder && supportModuleOf(each) === IDENTITY_MODULE,
  );
  const text = path && (texts.get(path) ?? tree.text(path));
  // A user who has filled in `identify` has answered the question.
  if (!text || !/\{\s*return undefined;?\s*\}/.test(text) || !model.mentions(KEEPS_FOR_USERS)) return [];

  const { names, credential, untraced } = identifyingHeadersOf(model, tree.packageOf(path).folder);
  if (/= ['"]all['"]/.test(text)) return untraced ? [untracedIdentity.at(untraced, 'anyHeader', path)] : [];
  const unlisted = [...names].filter(([name]) => !text.includes(name));
  const namesUser = [...model.flow.files].some((file) => NAMES_USER.test(file.text));
  return [
    ...unlisted.map(([name, node]) => untracedIdentity.at(node, 'unlisted', name, path)),
    ...(credential && !namesUser ? [userByCredential.at(credential, 'noUser', path)] : []),
  ];
}
