// How an entry point is opened to 2026 clients, as plain data. Each decision is made only once it is proven.
import type { FunctionNode } from '../../../src/analysis/syntax/syntax.js';
import type { ts } from '../../../src/analysis/syntax/typescript.js';
import type { Connection } from '../../../src/model/entries/entries.js';
import type { Mounted } from '../../../src/model/entries/mounts.js';
import type { Relocated } from '../../../src/model/entries/relocation.js';
import type { Build } from '../../../src/model/entries/server-build.js';
import type { Stop } from '../../../src/model/entries/stops.js';

/** A setting of the 2025 transport that the 2026 handler needs too. */
export interface Option {
  /** Undefined for an object that is spread. */
  name: string | undefined;
  value: Relocated;
  /** For a value that takes work: the statement above which it becomes a constant that both use. */
  sharedAbove?: ts.Node;
}

/** The statements that file a session's credentials under its id. They move into a function that both eras call. */
export interface Filing {
  statements: ts.Node[];
  ids: ts.Node[];
}

interface Serving {
  connection: Connection;
  build: Build;
  options: Option[];
  filing?: Filing;
}

interface OnRoute extends Serving {
  dispatch: ts.CallExpression;
  /** The arguments of `dispatch`. */
  request: Relocated[];
  /** The framework's own object for the request, where the transport is given only Node's or the web's. */
  context?: ts.Identifier;
}

/** A branch above the session code, which 2026 requests skip. */
export interface Branch extends OnRoute {
  kind: 'branch';
  at: ts.Node;
}

/** A route without sessions. Both eras run all of it, but for its `connect` and its `handleRequest`. */
export interface InPlace extends OnRoute {
  kind: 'in-place';
  shape: 'adjacent' | 'apart' | 'chained';
}

/** A POST route beside an SSE stream. */
export interface NewRoute extends Serving {
  kind: 'new-route';
  stream: FunctionNode;
  mount: Mounted;
  path: string;
  middleware: ts.Node[];
  /** A route that takes the 2025 messages at the same path. */
  rival?: Mounted;
}

export type Decision = Branch | InPlace | NewRoute;

/** The decisions hold only if there is no stop. */
export interface Proof<T = Decision> {
  decisions: T[];
  stops: Stop[];
}

/** One part of a route, with the code in it that 2026 requests do not run. */
export interface PartProof extends Proof<Branch | InPlace> {
  skipped: ts.Node[];
}
