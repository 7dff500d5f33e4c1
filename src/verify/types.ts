export type Era = '2025' | '2026';

export interface VerifyOptions {
  /** The program and arguments of a stdio server. Give this or `urls`. */
  command?: readonly string[];
  /** The stdio server's working directory, and the base of the script's `watch` paths. */
  cwd?: string;
  /** Added to this process's environment for the stdio server. */
  env?: Readonly<Record<string, string>>;
  /** A running HTTP server. Several URLs are replicas, and take requests in turn. */
  urls?: readonly string[];
  /** Where 2025 clients connect, when that is another route. */
  legacyUrl?: string;
  headers?: Readonly<Record<string, string>>;
  /** Whether 2025 clients should be served (the default) or refused. */
  legacy?: 'serve' | 'reject';
  /** Checks this era alone. */
  era?: Era;
  /** The file in which to save what a 2025 client sees. No checks are run. */
  record?: string;
  /** A file saved by `record`. */
  compare?: string;
  /** A file that lists calls. */
  script?: string;
  /** The longest wait for one answer. */
  timeoutMs?: number;
  /** Stops the servers, then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export type Transform =
  | 'sdk-v2'
  | 'initialize'
  | 'handles'
  | 'mrtr'
  | 'result-type'
  | 'subscriptions'
  | 'logging'
  | 'cors'
  | 'cache'
  | 'entry'
  | 'retire-2025';

export interface Check {
  id: string;
  /** What was checked or, for a difference, where it is. */
  title: string;
  /** A `note` is a difference that SDK 2 may have caused by itself. Only `fail` changes the outcome. */
  status: 'pass' | 'fail' | 'note' | 'skip';
  expected?: string;
  /** What came or, for a skipped check, why it was skipped. */
  actual?: string;
  /** The transform that deals with this fault. */
  transform?: Transform;
}

export interface VerifyReport {
  outcome: 'passed' | 'recorded' | 'failed' | 'unreachable';
  exitCode: 0 | 1 | 2;
  checks: Check[];
  /** Why the server could not be reached. */
  error?: string;
  /** The end of what a stdio server wrote to stderr, when something went wrong. */
  stderr?: string;
}
