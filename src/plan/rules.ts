// The findings of planning itself.
import { defineRule } from '../edit/rule.js';

const REPORT_IT =
  'Run again with MCP_STATELESS_DEBUG=1 for the stack trace, and report it. To go on without this code, pass its path to --ignore.';

export const outsidePaths = defineRule({
  id: 'outside-paths',
  severity: 'blocker',
  summary: 'A change must edit a file outside the paths that were named.',
  reasons: {
    edited: (change: string) => ({
      message: `The change ${change} must edit this file, which is outside the paths that were named.`,
      fix: 'Name this file too, or the whole package.',
    }),
  },
});

export const noManifest = defineRule({
  id: 'no-manifest',
  severity: 'warning',
  summary: 'The result imports new packages, and there is no package.json to add them to.',
  reasons: {
    missing: (packages: string[]) => ({
      message: 'There is no package.json to add the new dependencies to.',
      fix: `Install ${packages.join(', ')}.`,
    }),
  },
});

const leftAsItIs = (fix: string) => (problem: string) => ({
  message: `This file ${problem}, so it was left as it is.`,
  fix,
});

export const skippedFile = defineRule({
  id: 'skipped-file',
  severity: 'blocker',
  summary: 'A file could not be read or parsed, so it was not migrated.',
  reasons: {
    damaged: leftAsItIs('Repair it, or pass this path to --ignore.'),
    encoding: leftAsItIs('Save it as UTF-8, or pass this path to --ignore.'),
    generated: leftAsItIs('If it is generated, migrate its source, build it again and pass this path to --ignore.'),
    outside: leftAsItIs('Name a folder that holds both the project and this file, or copy the file into the project.'),
    unlisted: leftAsItIs('Name this path too, or pass it to --ignore if it is migrated by other means.'),
  },
});

export const tooCostly = defineRule({
  id: 'too-costly',
  severity: 'blocker',
  summary: 'Tracing values through one file took more work than a run allows.',
  rewriteOnly: true,
  reasons: {
    spent: (path: string) => ({
      message: `Tracing values through ${path} took more work than a run allows, so the rewrite could not be proven.`,
      fix: `If ${path} is generated or is a copy of a library, pass it to --ignore.`,
    }),
  },
});

export const rewriteFailed = defineRule({
  id: 'rewrite-failed',
  severity: 'blocker',
  summary: 'A fault in mcp-stateless stopped a step of the stateless rewrite.',
  rewriteOnly: true,
  reasons: {
    threw: (step: string, cause: string) => ({
      message: `A fault in mcp-stateless stopped "${step}" in this package: ${cause}`,
      fix: REPORT_IT,
    }),
  },
});

export const internalError = defineRule({
  id: 'internal-error',
  severity: 'blocker',
  summary: 'A fault in mcp-stateless stopped a step that even a bridged server needs.',
  reasons: {
    threw: (step: string, cause: string) => ({
      message: `A fault in mcp-stateless stopped "${step}", so this package is left as it is: ${cause}`,
      fix: REPORT_IT,
    }),
    advice: (check: string, cause: string) => ({
      message: `A fault in mcp-stateless stopped the check "${check}", so its advice is missing: ${cause}`,
      fix: REPORT_IT,
    }),
  },
});

export const newFailure = defineRule({
  id: 'new-failure',
  severity: 'blocker',
  summary: "One of the project's own checks finds something after the migration that it did not find before.",
  reasons: {
    failed: (command: string, error: string, cause: string) => ({
      message: `\`${command}\` newly fails: ${error}${cause && `\n${cause}`}`,
      fix: 'Mend it after --write, or leave the change out with --skip. `try --keep` keeps the migrated copy.',
    }),
  },
});
