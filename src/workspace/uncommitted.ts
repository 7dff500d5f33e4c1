import { spawnSync } from 'node:child_process';
import { basename, dirname } from 'node:path';
import { InputError } from './input-error.js';

/** Those of the given absolute paths that are modified, staged or untracked. Outside a repository there are none. */
export function uncommittedFiles(files: readonly string[]): string[] {
  // Git is asked in each file's own folder, since that may belong to a submodule.
  return [...new Set(files.map((file) => dirname(file)))].flatMap((folder) => {
    const siblings = files.filter((file) => dirname(file) === folder);
    const dirty = uncommittedNames(
      folder,
      siblings.map((file) => basename(file)),
    );
    return siblings.filter((file) => dirty.includes(basename(file).normalize()));
  });
}

function uncommittedNames(folder: string, names: string[]): string[] {
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  const git = spawnSync('git', ['--no-optional-locks', '--literal-pathspecs', ...status, '--', ...names], {
    cwd: folder,
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C' },
  });
  const gitIsMissing = (git.error as NodeJS.ErrnoException | undefined)?.code === 'ENOENT';
  if (gitIsMissing || git.stderr?.includes('not a git repository')) return [];
  if (git.status !== 0) {
    const cause = git.error?.message ?? git.stderr.trim();
    throw new InputError(`Git cannot tell whether ${folder} has uncommitted work. --allow-dirty skips this.\n${cause}`);
  }
  return git.stdout.split('\0').map((entry) => basename(entry.slice('XY '.length)).normalize());
}
