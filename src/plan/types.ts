import type { Settings } from '../../transforms/settings.js';
import type { FileChange } from '../workspace/file-change.js';

export type { FileChange, Settings };

export type Severity = 'blocker' | 'warning' | 'note';

/** Something that a person must decide or know. Lines refer to the file as the user has it. */
export interface Finding {
  rule: string;
  severity: Severity;
  /** Relative to the plan's root, with forward slashes. */
  file: string;
  line: number;
  endLine: number;
  message: string;
  fix: string;
  /** The part of the specification that the finding rests on. */
  link?: string;
  /** A unified diff that the user may want to apply by hand. */
  diff?: string;
  /** The reason given in an `mcp-stateless-ignore` comment. An accepted blocker withholds nothing. */
  accepted?: string;
}

/** The smallest edit that is correct alone. */
export interface Change {
  /** Stable and readable, such as `mrtr:src/tools.ts#delete_file`. */
  id: string;
  transform: string;
  title: string;
  files: string[];
  /** The ids of the changes that must be applied with this one. */
  needs: string[];
  /** What a reviewer should know, such as which code now runs again in each round. */
  notes: string[];
  /** Set when the selection did not name this change: the id of a chosen change that needs it. */
  neededBy?: string;
}

/** A change that exists but is not part of the plan. */
export interface OmittedChange {
  id: string;
  transform: string;
  title: string;
  reason: 'not-selected' | 'needs-omitted-change' | 'blocked';
}

/** A team's own rewrite of single files. It runs after the built-in transforms. */
export interface CustomTransform {
  name: string;
  /** Returns the new text, or nothing to leave the file alone. `path` is absolute. */
  rewrite(file: { path: string; source: string }): Promise<string | undefined> | string | undefined;
}

export interface PlanOptions extends Partial<Settings> {
  /** Files and folders to migrate. The default is the working directory. */
  paths?: string[];
  cwd?: string;
  /** Transform names, change ids or globs of ids. What a chosen change needs comes along. */
  only?: string[];
  skip?: string[];
  /** Opt-in transforms to run beside the usual ones. */
  add?: string[];
  /** Globs of paths to leave out, relative to the project's root. */
  ignore?: string[];
  transforms?: CustomTransform[];
  /** Called before each step of planning. */
  onProgress?: (step: string) => void;
}

export interface Plan {
  /** The project's folder, absolute. All paths in the plan are relative to it. */
  root: string;
  /** What a patch puts before those paths so that `git apply` finds them: empty, or ending in a slash. */
  diffPrefix: string;
  settings: Settings;
  changes: Change[];
  omitted: OmittedChange[];
  findings: Finding[];
  /** The result of all the changes together. */
  files: FileChange[];
  /** The protocol versions that the result serves. Empty when the project has no server entry point. */
  serves: ('2025-11-25' | '2026-07-28')[];
  /**
   * Why a 2026 client's requests must all reach one process: `bridged-entry`, `held-ask` or another rule that says so,
   * or `memory-store`. Empty when the result is stateless, or serves no 2026 client.
   */
  oneProcess: string[];
  /** How the project's servers are reached. */
  transports: ('stdio' | 'http')[];
  /** What one change does, applied to the files as the earlier transforms leave them. */
  preview(id: string): FileChange[];
  /** A file's text as it was read, for code frames. */
  source(file: string): string | undefined;
}
