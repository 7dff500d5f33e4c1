import { defineRule } from '../../src/edit/rule.js';

export const supportOutdated = defineRule({
  id: 'support-outdated',
  severity: 'warning',
  summary: 'The support modules are not those that this version writes.',
  reasons: {
    skipped: {
      message: 'The support modules are out of date, so this server lacks the fixes that were made to them.',
      fix: 'Apply the change support.',
    },
  },
});

export const supportConflict = defineRule({
  id: 'support-conflict',
  severity: 'blocker',
  summary: 'The support modules must be updated together, and one of them cannot be.',
  reasons: {
    edited: (mark: string) => ({
      message:
        'This support module was edited, and has a new version. Nothing is changed until all can be updated together.',
      fix: `Delete the file and run again; who the user is now belongs in the identity file beside it. To keep your edit, merge the diff and add the comment // ${mark}`,
    }),
    unused: {
      message:
        'This support module was edited, and is no longer used. It may not work with the new versions of the others.',
      fix: 'Move what you still need into a file of your own, delete this one, and run again.',
    },
    missing: (name: string, module: string) => ({
      message: `This version has no ${name} in the support module ${module}, so an update would break this import.`,
      fix: 'Remove the import, or copy what it names into a file of your own. Then run again.',
    }),
    newer: (version: string) => ({
      message: `These support modules come from version ${version} of mcp-stateless, which is newer than this one.`,
      fix: `Run version ${version} or later.`,
    }),
    ignored: {
      message: 'The support modules must change, but --ignore covers their folder.',
      fix: 'Run without that pattern.',
    },
  },
});

export const untracedIdentity = defineRule({
  id: 'untraced-identity',
  severity: 'warning',
  summary: 'It is not known which parts of a request tell the users apart.',
  page: 'basic/authorization',
  reasons: {
    anyHeader: (file: string) => ({
      message:
        'This may read any header, so every header counts towards who the caller is. Users are kept apart, but a header that changes between requests costs a caller their handle.',
      fix: `List the headers that identify a caller in ${file}, or return the user's id from identify() there.`,
    }),
    unlisted: (name: string, file: string) => ({
      message: `This reads the header ${name}. Callers who differ in nothing else count as one user, and share handles and idempotency keys.`,
      fix: `If it tells users apart, add it to IDENTIFYING_HEADERS in ${file}.`,
    }),
  },
});

export const userByCredential = defineRule({
  id: 'user-by-credential',
  severity: 'note',
  summary: 'A user is known only by their credential.',
  page: 'basic/authorization',
  reasons: {
    noUser: (file: string) => ({
      message:
        'No user id was found for this credential, so each value of it counts as one user. A caller whose credential changes needs a new handle.',
      fix: `If credentials are refreshed, set req.user, or return the user's id from identify() in ${file}.`,
    }),
  },
});
