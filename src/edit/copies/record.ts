// What the tool has copied into a folder, so that a later run can tell its own files from edited ones.
import { posix } from 'node:path';
import { supportModuleOf } from '../../analysis/sources.js';
import { isObject } from '../../workspace/is-object.js';
import { ownPackage } from '../../workspace/own-package.js';
import type { Tree } from '../../workspace/tree.js';
import released from './released.json' with { type: 'json' };

export const RECORD_FILE = 'copies.json';

export interface CopyRecord {
  /** Of the tool that last changed the folder. */
  version: string;
  /** The fingerprint of each file as it was copied, by its name. */
  files: Record<string, string>;
}

/** Undefined also where the file is damaged, as by a merge. */
export function readRecord(tree: Tree, folder: string): CopyRecord | undefined {
  try {
    const record: unknown = JSON.parse(tree.text(posix.join(folder, RECORD_FILE))?.replace(/^\uFEFF/, '') ?? '');
    const isRecord = isObject(record) && typeof record['version'] === 'string' && isObject(record['files']);
    return isRecord ? (record as unknown as CopyRecord) : undefined;
  } catch {
    return undefined;
  }
}

export function recordText(files: CopyRecord['files']): string {
  const sorted = Object.fromEntries(Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1)));
  return `${JSON.stringify({ version: ownPackage.version, files: sorted }, undefined, 2)}\n`;
}

/** Version 0.1.0 kept no record. These are the fingerprints of what it wrote as a module, in any language. */
export function releasedFingerprints(path: string): string[] {
  const module = supportModuleOf(path) ?? '';
  return Object.hasOwn(released, module) ? (released as Record<string, string[]>)[module]! : [];
}
