import { isUtf8 } from 'node:buffer';
import { lstatSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { type Location, listFiles, locate } from './discover.js';
import { InputError } from './input-error.js';
import { type TsConfig, readTsConfig } from './tsconfig.js';

export const SOURCE_FILE = /\.(?:[cm]?[jt]s|tsx)$/;
export const MAX_FILE_BYTES = 2 * 1024 * 1024;

export interface Unreadable {
  reason: string;
  /** The file's bytes as Latin-1, enough to tell whether it concerns MCP. Empty when there is no access. */
  sample: string;
}

/** The project's files as they are on disk. Each is read at most once. */
export class Workspace {
  /** The files that exist but cannot be given to a parser. */
  readonly unreadable = new Map<string, Unreadable>();
  private readonly texts = new Map<string, string | undefined>();
  private readonly configs = new Map<string, TsConfig | undefined>();
  private readonly location: Location;
  /** Every file under the named paths, of any kind. */
  files: string[] = [];
  /** The source files under the named paths: the only ones that a plan changes. */
  sources: string[] = [];
  /** The project's other source files, when only a part of it was named. */
  otherSources: string[] = [];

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
      (await listFiles(location, named)).filter((file) => !isIgnored(file) && !workspace.isBuildOutput(file, named));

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

  private load(path: string): string | undefined {
    const absolute = join(this.root, path);
    let bytes: Buffer;
    try {
      if (!lstatSync(absolute, { throwIfNoEntry: false })?.isFile()) return undefined;
      bytes = readFileSync(absolute);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      return code === 'ENOTDIR' ? undefined : this.refuse(path, `cannot be read (${code})`, '');
    }
    if (bytes.length > MAX_FILE_BYTES) return this.refuse(path, 'is larger than 2 MB', bytes.toString('latin1'));
    if (!isUtf8(bytes)) return this.refuse(path, 'is not UTF-8', bytes.toString('latin1').replaceAll('\0', ''));
    return bytes.toString('utf8');
  }

  private refuse(path: string, reason: string, sample: string): undefined {
    if (/(?:^|\/)(?:package|tsconfig)\.json$/.test(path)) throw new InputError(`${path} ${reason}`);
    this.unreadable.set(path, { reason, sample });
    return undefined;
  }
}
