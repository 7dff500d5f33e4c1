// The temporary copy in which a migration is tried.
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { contains } from '../workspace/discover.js';
import { InputError } from '../workspace/input-error.js';
import { isWorkspace } from '../workspace/package-manager.js';

const NOT_COPIED = new Set(['node_modules', '.git']);

export class Copy {
  /** The folder that is copied: the project, or the workspace that installs it. */
  readonly original: string;
  readonly top: string;
  /** Holds the copy, and the trial's own files beside it. */
  readonly home: string;

  constructor(root: string) {
    this.original = workspaceOf(root) ?? root;
    if (contains(this.original, realpathSync(tmpdir())))
      throw new InputError(`The temporary folder lies inside ${this.original}. Set TMPDIR to one outside it.`);
    this.home = realpathSync(mkdtempSync(join(tmpdir(), 'mcp-stateless-try-')));
    this.top = join(this.home, 'copy', basename(this.original));
  }

  /** Where a path of the user's is in the copy. */
  of(path: string): string {
    return contains(this.original, path) ? join(this.top, relative(this.original, path)) : path;
  }

  /** Makes the copy equal to the original again, apart from what has been installed in it. */
  lay(): void {
    mkdirSync(this.top, { recursive: true });
    clear(this.top);
    this.copyFolder(this.original);
    // Builds and linters ask git about the tree. A link to the user's repository would let a hook change that.
    const git = (...args: string[]): unknown => spawnSync('git', args, { cwd: this.top, env: withoutGitVariables() });
    git('init', '--quiet');
    git('add', '--all', '--', '.', ':!*node_modules/*');
    const author = ['-c', 'user.name=mcp-stateless', '-c', 'user.email=try@localhost', '-c', 'commit.gpgsign=false'];
    git(...author, 'commit', '--quiet', '--no-verify', '--message', 'Before the migration');
  }

  remove(): void {
    rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });
  }

  private copyFolder(folder: string): void {
    mkdirSync(this.of(folder), { recursive: true });
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (NOT_COPIED.has(entry.name)) continue;
      if (entry.isDirectory()) this.copyFolder(path);
      else if (entry.isFile()) cpSync(path, this.of(path));
      else if (entry.isSymbolicLink()) symlinkSync(this.linkTarget(path), this.of(path));
    }
  }

  /** A link within the project stays within the copy, and one that leads out of it leads to the same place. */
  private linkTarget(link: string): string {
    const text = readlinkSync(link);
    const target = resolve(dirname(link), text);
    return !isAbsolute(text) && contains(this.original, target) ? text : this.of(target);
  }
}

/** A git hook that calls us exports these, and they name the user's own repository. */
export function withoutGitVariables(): NodeJS.ProcessEnv {
  const names = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !names.test(name)));
}

function clear(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name === 'node_modules') continue;
    if (entry.isDirectory()) clear(path);
    if (!entry.isDirectory() || readdirSync(path).length === 0) rmSync(path, { recursive: true });
  }
}

function workspaceOf(folder: string): string | undefined {
  if (isWorkspace(folder)) return folder;
  return existsSync(join(folder, '.git')) || dirname(folder) === folder ? undefined : workspaceOf(dirname(folder));
}
