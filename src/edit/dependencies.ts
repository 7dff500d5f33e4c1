import { applyEdits, modify } from 'jsonc-parser';
import semver from 'semver';
import { type DependencySection, type Manifest, declaredRange, parseManifest } from '../workspace/manifest.js';
import { lineEnding } from './style.js';

export const SERVER_PACKAGE = '@modelcontextprotocol/server';

/**
 * What generated code may import. The server package is held to one minor version, because the support modules use
 * its middleware hook, which the SDK marks as experimental. Its adapters are held to one release, since even a patch
 * of theirs may ask for a later server as its peer, and the install would then fail.
 */
export const VERSIONS: Record<string, string> = {
  '@modelcontextprotocol/server': '~2.6.0',
  '@modelcontextprotocol/client': '~2.6.0',
  '@modelcontextprotocol/core': '~2.6.0',
  '@modelcontextprotocol/node': '2.1.2',
  '@modelcontextprotocol/express': '2.0.2',
  '@modelcontextprotocol/server-legacy': '~2.5.0',
  '@types/node': '^20.19.0',
  redis: '^5.12.0',
  'zod-to-json-schema': '^3.25.1',
};

export type DependencyEdit =
  /** Adds a dependency unless the manifest already has it. */
  | { manifest: string; add: string; range: string; section: DependencySection }
  /** Sets the value at a path of keys, or removes it when `value` is undefined. */
  | { manifest: string; set: string[]; value: unknown };

/** The package that an import specifier names. */
export function packageName(specifier: string): string {
  return /^(?:@[^/]+\/)?[^/]+/.exec(specifier)![0];
}

/** Whether a range lets a version below that of `wanted` be installed. One that is no range, such as a tag, does not. */
export function allowsBelow(range: string | undefined, wanted: string): boolean {
  const lowest = semver.validRange(range ?? 'none') === null ? null : semver.minVersion(range!);
  return lowest !== null && semver.lt(lowest, semver.minVersion(wanted)!);
}

/** The range `wanted`, as tight as the one that it replaces. */
export function pinnedLike(old: string, wanted: string): string {
  return semver.valid(old) ? wanted.replace(/^[~^]/, '') : old.startsWith('~') ? wanted.replace(/^\^/, '~') : wanted;
}

/** A package of the SDK is pinned as the SDK was, and any other as most of the manifest's dependencies are. */
function inStyleOf(manifest: Manifest, { add, range, section }: Extract<DependencyEdit, { add: string }>): string {
  if (section === 'peerDependencies' || !/^[~^][\d.]+$/.test(range)) return range;
  const declared = Object.entries({ ...manifest.devDependencies, ...manifest.dependencies }).filter(([, each]) =>
    /^[~^]?\d/.test(each),
  );
  const isSdk = (name: string): boolean => /^@modelcontextprotocol\/(?:sdk|server|client)$/.test(name);
  const sdk = add.startsWith('@modelcontextprotocol/') ? declared.filter(([name]) => isSdk(name)) : [];
  const models = sdk.length > 0 ? sdk : declared.filter(([name]) => !name.startsWith('@modelcontextprotocol/'));
  const styled = models.map(([, each]) => pinnedLike(each, range));
  return styled.find((each) => styled.filter((other) => other === each).length * 2 > styled.length) ?? range;
}

export function editManifest(path: string, text: string, edits: DependencyEdit[]): string {
  const bom = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const indent = /\n([ \t]+)"/.exec(text)?.[1];
  const formattingOptions = indent
    ? { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: lineEnding(text) }
    : undefined;
  const original = parseManifest(path, text);
  // Additions come first, so that a section is never emptied and then refilled in another style.
  const ordered = [...edits.filter((edit) => 'add' in edit), ...edits.filter((edit) => 'set' in edit)];
  const edited = ordered.reduce((json, edit) => {
    if ('set' in edit) return applyEdits(json, modify(json, edit.set, edit.value, { formattingOptions }));
    const manifest = parseManifest(path, json);
    if (manifest[edit.section]?.[edit.add]) return json;
    if (edit.section === 'devDependencies' && declaredRange({ ...manifest, peerDependencies: {} }, edit.add))
      return json;
    const getInsertionIndex = (keys: string[]): number =>
      manifest[edit.section] ? keys.findLastIndex((key) => key < edit.add) + 1 : keys.length;
    return applyEdits(
      json,
      modify(json, [edit.section, edit.add], inStyleOf(original, edit), { formattingOptions, getInsertionIndex }),
    );
  }, text.slice(bom.length));
  return bom + edited;
}
