import type { VerifyOptions } from '../verify/types.js';

export type StepKind = 'install' | 'format' | 'build' | 'types' | 'lint' | 'test' | 'server';

/** One error in a step's output. */
export interface Problem {
  text: string;
  /** Relative to the plan's root. */
  file?: string;
  /** In the migrated file. */
  line?: number;
}

export interface NewFailure extends Problem {
  /** The ids of the changes that wrote the line or, if none did, of those that edited its file. */
  changes: string[];
  touched?: 'line' | 'file';
}

export interface StepResult {
  kind: StepKind;
  /** What was run, such as `npm run lint`. */
  command: string;
  before: 'passed' | 'failed';
  after: 'passed' | 'failed' | 'not-run';
  newFailures: NewFailure[];
  /** The end of the output, for a step that failed either time. */
  output?: string;
}

export interface Trial {
  outcome: 'passed' | 'failed';
  steps: StepResult[];
  /** The temporary copy, if it was kept. */
  keptIn?: string;
}

export interface TrialOptions {
  /** The folder in which the start command would be run. */
  cwd: string;
  /** Starts the server. With `url` it is an HTTP server. */
  command: readonly string[];
  url?: string;
  verify: Pick<VerifyOptions, 'legacyUrl' | 'headers' | 'script' | 'timeoutMs'>;
  keep?: boolean;
  signal: AbortSignal;
  onProgress(step: string): void;
}
