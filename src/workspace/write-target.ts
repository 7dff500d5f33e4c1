import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { InputError } from './input-error.js';

/** Where a write to `path` lands once links are followed. It refuses any place outside the project. */
export function writeTarget(root: string, path: string): string {
  const target = followLinks(join(root, path), path);
  const inside = relative(realpathSync(root), target);
  const segments = inside.split(sep);
  if (isAbsolute(inside) || segments[0] === '..' || segments.includes('.git')) {
    throw new InputError(`${path} leads outside the project, to ${target}. Replace the link with a copy.`);
  }
  return target;
}

function followLinks(file: string, shownAs: string): string {
  if (existsSync(file)) return realpathSync(file);
  const folder = followLinks(dirname(file), shownAs);
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) {
    throw new InputError(`${shownAs} needs a folder where there is a file.`);
  }
  const target = join(folder, basename(file));
  if (lstatSync(target, { throwIfNoEntry: false })) throw new InputError(`${shownAs} goes through a broken link.`);
  return target;
}

/** Whether the file holds exactly this text. No text stands for no file. */
export function holds(target: string, text: string | undefined): boolean {
  if (!existsSync(target)) return text === undefined;
  return text !== undefined && readFileSync(target).equals(Buffer.from(text));
}
