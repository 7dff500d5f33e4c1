import { type Stats, lstatSync, realpathSync, statSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import picomatch from 'picomatch';
import { type Location, listFiles, locate, toPosix } from './discover.js';
import { InputError } from './input-error.js';
import { readText } from './read-text.js';
import { type TsConfig, readTsConfig } from './tsconfig.js';

export const SOURCE_FILE = /\.(?:[cm]?[jt]s|[jt]sx)$/;
const CONFIG_FILE = /(?:^|\/)(?:package|tsconfig[^/]*)\.json$/;
const TYPESCRIPT_SOURCE = /(?<!\.d)\.[cm]?tsx?$/;

/** The project's files as they are on disk. Each is read at most once. */
export class Workspace {
  /** The files that exist but cannot be given to a parser, each with the reason. */
  readonly unreadable = new Map<string, string>();
  /** The folders whose `package.json` or `tsconfig.json` is faulty. That matters only where there is MCP code. */
  readonly faultyFolders = new Map<string, InputError>();
  readonly isIgnored: (path: string) => boolean;
  private readonly texts = new Map<string, string | undefined>();
  private readonly sizes = new Map<string, number>();
  private readonly configs = new Map<string, TsConfig | undefined>();
  private readonly location: Location;
  /** Every regular file under the named paths, of any kind. Symbolic links are not among them. */
  files: string[] = [];
  /** The source files under the named paths: the only ones that a plan changes. */
  sources: string[] = [];
  /** Source files that stay as they are: those outside the named paths, and ignored ones that use SDK 1. */
  otherSources: string[] = [];
  /** Source files that `--ignore` covers. What they import must stay. */
  ignoredSources: string[] = [];
  readonly links = new Set<string>();

  private constructor(location: Location, ignore: string[]) {
    this.location = location;
    this.isIgnored = picomatch(
      ignore.flatMap((glob) => [glob, `${glob.replace(/\/$/, '')}/**`]),
      { dot: true },
    );
  }

  static async open(paths: string[], cwd: string, ignore: string[] = []): Promise<Workspace> {
    const location = locate(paths, cwd);
    const workspace = new Workspace(location, ignore);
    const list = async (named: string): Promise<string[]> =>
      (await listFiles(location, named)).filter(
        (file) => workspace.isFile(file) && (workspace.isIgnored(file) || !workspace.isBuildOutput(file, named)),
      );

    const found = [...new Set((await Promise.all(location.named.map(list))).flat())];
    workspace.files = found.filter((file) => !workspace.isIgnored(file));
    workspace.sources = workspace.files.filter((file) => SOURCE_FILE.test(file));
    workspace.ignoredSources = found.filter((file) => SOURCE_FILE.test(file) && workspace.isIgnored(file));
    const named = new Set(workspace.sources);
    workspace.otherSources = (location.named.includes('') ? found : await list('')).filter(
      (file) => SOURCE_FILE.test(file) && !named.has(file) && (!workspace.isIgnored(file) || workspace.usesSdk1(file)),
    );
    return workspace;
  }

  get root(): string {
    return this.location.root;
  }

  get diffPrefix(): string {
    return this.location.diffPrefix;
  }

  /** The exact text of a file, with its BOM and line ends. */
  read(path: string): string | undefined {
    if (!this.texts.has(path)) this.texts.set(path, this.load(path));
    return this.texts.get(path);
  }

  /** The file that a path leads to through symbolic links. One outside the project starts with `../`. */
  realPath(path: string): string | undefined {
    if (!this.stat(path, statSync)?.isFile()) return undefined;
    return toPosix(relative(this.root, realpathSync(join(this.root, path))));
  }

  /** The nearest `tsconfig.json` at or above a folder. */
  tsconfig(folder: string): TsConfig | undefined {
    if (!this.configs.has(folder)) {
      const file = posix.join(folder, 'tsconfig.json');
      const own = this.configIn(folder, () => readTsConfig(file, (path) => this.read(path)));
      this.configs.set(folder, own ?? (folder === '.' ? undefined : this.tsconfig(posix.dirname(folder))));
    }
    return this.configs.get(folder);
  }

  /** Notes a fault and goes on, since a template or a test's fixture need not be valid. */
  configIn<T>(folder: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof InputError) || folder === '.') throw error;
      this.faultyFolders.set(folder, error);
      return undefined;
    }
  }

  /** Output is taken as input only when the user names it. */
  isBuildOutput(file: string, named = ''): boolean {
    const outDir = this.tsconfig(posix.dirname(file))?.outDir;
    if (outDir === undefined || TYPESCRIPT_SOURCE.test(file)) return false;
    return file.startsWith(`${outDir}/`) && !`${named}/`.startsWith(`${outDir}/`);
  }

  private usesSdk1(path: string): boolean {
    const text = readText(`${this.root}/${path}`, this.sizes.get(path)!);
    return typeof text === 'string' && text.includes('@modelcontextprotocol/sdk/');
  }

  isFile(path: string): boolean {
    const stats = this.stat(path, lstatSync);
    if (stats?.isFile()) this.sizes.set(path, stats.size);
    else if (stats?.isSymbolicLink()) this.links.add(path);
    return this.sizes.has(path);
  }

  private stat(path: string, how: typeof statSync): Stats | undefined {
    try {
      return how(`${this.root}/${path}`, { throwIfNoEntry: false });
    } catch {
      return undefined; // A loop of links, or a file in the place of a folder.
    }
  }

  private load(path: string): string | undefined {
    const isConfig = CONFIG_FILE.test(path);
    const linked = isConfig && !this.isFile(path) ? this.stat(path, statSync) : undefined;
    if (!linked?.isFile() && !this.sizes.has(path) && !this.isFile(path)) return undefined;
    const text = readText(`${this.root}/${path}`, linked?.size ?? this.sizes.get(path)!);
    if (typeof text === 'string') return text;
    if (isConfig) throw new InputError(`${path} ${text.problem}`);
    this.unreadable.set(path, text.problem);
    return undefined;
  }
}
