import { type Stats, lstatSync, realpathSync, statSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import picomatch from 'picomatch';
import { type Location, contains, listFiles, locate, toPosix } from './discover.js';
import { InputError } from './input-error.js';
import { type Unreadable, readText } from './read-text.js';
import { type TsConfig, readTsConfig } from './tsconfig.js';

export const SOURCE_FILE = /\.(?:[cm]?[jt]s|tsx)$/;

/** The project's files as they are on disk. Each is read at most once. */
export class Workspace {
  /** The files that exist but cannot be given to a parser. */
  readonly unreadable = new Map<string, Unreadable>();
  private readonly texts = new Map<string, string | undefined>();
  private readonly sizes = new Map<string, number>();
  private readonly configs = new Map<string, TsConfig | undefined>();
  private readonly location: Location;
  /** Every regular file under the named paths, of any kind. Symbolic links are not among them. */
  files: string[] = [];
  /** The source files under the named paths: the only ones that a plan changes. */
  sources: string[] = [];
  /** The project's other source files, when only a part of it was named. */
  otherSources: string[] = [];
  hasLinks = false;

  private constructor(location: Location) {
    this.location = location;
  }

  static async open(paths: string[], cwd: string, ignore: string[] = []): Promise<Workspace> {
    const location = locate(paths, cwd);
    const workspace = new Workspace(location);
    const isIgnored = picomatch(
      ignore.flatMap((glob) => [glob, `${glob.replace(/\/$/, '')}/**`]),
      { dot: true },
    );
    const list = async (named: string): Promise<string[]> =>
      (await listFiles(location, named)).filter(
        (file) => !isIgnored(file) && workspace.isFile(file) && !workspace.isBuildOutput(file, named),
      );

    workspace.files = [...new Set((await Promise.all(location.named.map(list))).flat())];
    workspace.sources = workspace.files.filter((file) => SOURCE_FILE.test(file));
    if (!location.named.includes('')) {
      const named = new Set(workspace.sources);
      workspace.otherSources = (await list('')).filter((file) => SOURCE_FILE.test(file) && !named.has(file));
    }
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

  /** The file of the project that a path leads to through symbolic links. One outside it is noted as unreadable. */
  followLinks(path: string): string | undefined {
    const stats = path.startsWith('../') ? undefined : this.stat(path, statSync);
    if (!stats?.isFile()) return undefined;
    const target = realpathSync(join(this.root, path));
    if (contains(this.root, target)) return toPosix(relative(this.root, target));
    const text = readText(target, stats.size);
    const sample = typeof text === 'string' ? text : text.sample;
    this.unreadable.set(path, { reason: 'is outside the project, behind a symbolic link', sample });
    return undefined;
  }

  /** The nearest `tsconfig.json` at or above a folder. */
  tsconfig(folder: string): TsConfig | undefined {
    if (!this.configs.has(folder)) {
      const own = readTsConfig(posix.join(folder, 'tsconfig.json'), (path) => this.read(path));
      this.configs.set(folder, own ?? (folder === '.' ? undefined : this.tsconfig(posix.dirname(folder))));
    }
    return this.configs.get(folder);
  }

  private isBuildOutput(file: string, named: string): boolean {
    const outDir = this.tsconfig(posix.dirname(file))?.outDir;
    return outDir !== undefined && file.startsWith(`${outDir}/`) && !`${named}/`.startsWith(`${outDir}/`);
  }

  private isFile(path: string): boolean {
    const stats = this.stat(path, lstatSync);
    if (stats?.isFile()) this.sizes.set(path, stats.size);
    else if (stats?.isSymbolicLink()) this.hasLinks = true;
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
    const isConfig = /(?:^|\/)(?:package|tsconfig[^/]*)\.json$/.test(path);
    const linked = isConfig && !this.isFile(path) ? this.stat(path, statSync) : undefined;
    if (!linked?.isFile() && !this.sizes.has(path) && !this.isFile(path)) return undefined;
    const text = readText(`${this.root}/${path}`, linked?.size ?? this.sizes.get(path)!);
    if (typeof text === 'string') return text;
    if (isConfig) throw new InputError(`${path} ${text.reason}`);
    this.unreadable.set(path, text);
    return undefined;
  }
}
