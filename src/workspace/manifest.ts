import { InputError } from './input-error.js';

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
  if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) {
    throw new InputError(`${path}: a manifest must be a JSON object`);
  }
  return parsed as Manifest;
}

export function declaredRange(manifest: Manifest, name: string): string | undefined {
  return DEPENDENCY_SECTIONS.map((section) => manifest[section]?.[name]).find((range) => range !== undefined);
}
