/** One way to start a server. `$PORT` stands for a free port, and `$HOME` for an empty folder. */
export interface Launch {
  /** The arguments to `node`. */
  start: string[];
  /** The route of an HTTP server. Without it, the server is on stdio. */
  route?: string;
  /** Where 2025 clients connect, when that is another route. */
  legacyRoute?: string;
  env?: Record<string, string>;
  /** It serves one client in its life, so it is started once for each era. */
  oneClient?: boolean;
}

/** An entry of servers.json. */
export interface Server {
  /** A name and an exact version. */
  package: string;
  /** The folders that hold its code. */
  paths: string[];
  launches: Launch[];
  env?: Record<string, string>;
  /** Files that it needs in its folder to start, by name. */
  files?: Record<string, string>;
  /** A script for `verify`. Its calls stay inside the process and the empty home folder. */
  script?: { steps: object[] };
}

export interface Result {
  server: Server;
  outcome: 'migrated' | 'bridged' | 'blocked' | 'broken';
  /** The transforms that changed it, the rules that block it, or what went wrong. */
  details: string[];
}
