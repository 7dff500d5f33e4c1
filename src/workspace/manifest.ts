import { LOCKS } from 'package-manager-detector';
import { InputError } from './input-error.js';
import { isObject } from './is-object.js';

export const DEPENDENCY_SECTIONS = [
  'dependencies',
  'devDependencies',
  'peerDependencies',
  'optionalDependencies',
] as const;

export type DependencySection = (typeof DEPENDENCY_SECTIONS)[number];

export interface Manifest extends Partial<Record<DependencySection, Record<string, string>>> {
  name?: string;
  type?: string;
  main?: string;
  [field: string]: unknown;
}

export interface Package {
  /** Relative to the project's root; `.` for the root itself. */
  folder: string;
  /** Undefined for code that has no `package.json`. */
  manifestPath: string | undefined;
  manifest: Manifest;
}

export function parseManifest(path: string, text: string): Manifest {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw new InputError(`${path}: not valid JSON (${(error as Error).message})`);
  }
  if (!isObject(parsed)) throw new InputError(`${path}: a manifest must be a JSON object`);
  for (const section of DEPENDENCY_SECTIONS) {
    const ranges = parsed[section] ?? {};
    if (!isObject(ranges) || Object.values(ranges).some((range) => typeof range !== 'string')) {
      throw new InputError(`${path}: "${section}" must give each package's version as a string`);
    }
  }
  return parsed as Manifest;
}

export function declaredRange(manifest: Manifest, name: string): string | undefined {
  return DEPENDENCY_SECTIONS.map((section) => manifest[section]?.[name]).find((range) => range !== undefined);
}

/**
 * Beside compiled code, a manifest may only set the module type, or be the build's copy of the one above it.
 * A copy with a lockfile or a tsconfig.json beside it is installed and built on its own.
 */
export function installsNothing(inner: Manifest, outer: Manifest, isBeside: (file: string) => boolean): boolean {
  if (Object.keys(inner).join() === 'type') return true;
  return (
    inner.name !== undefined && inner.name === outer.name && ![...Object.keys(LOCKS), 'tsconfig.json'].some(isBeside)
  );
}
