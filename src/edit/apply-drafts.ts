import type { Model } from '../model/model.js';
import { redeclaredIn } from '../analysis/syntax/scope.js';
import type { ts } from '../analysis/syntax/typescript.js';
import { getOrCreate } from '../workspace/get-or-create.js';
import { resolvedRange } from '../workspace/catalogs.js';
import { DEPENDENCY_SECTIONS, declaredRange } from '../workspace/manifest.js';
import type { TextEdit } from '../workspace/text-edit.js';
import type { Tree } from '../workspace/tree.js';
import { SOURCE_FILE } from '../workspace/workspace.js';
import { isNewFolder, usesByFolder } from './copies/folders.js';
import { copiesFor, updateOf } from './copies/update.js';
import { finish } from './code.js';
import {
  type DependencyEdit,
  SERVER_PACKAGE,
  VERSIONS,
  allowsBelow,
  editManifest,
  packageName,
  pinnedLike,
} from './dependencies.js';
import type { Draft } from './draft.js';
import { addImports, dropUnusedImports, usesRequire } from './imports.js';
import { lineEndingAt } from './style.js';
import { supportHome, supportSpecifier } from './support-files.js';

type Edits = Map<string, TextEdit[]>;

/** In characters. */
const LARGE_FILE = 10_000;

/** The tree that some drafts of one transform lead to: their edits, then the imports and files that those need. */
export function applyDrafts(model: Model, drafts: Draft[]): Tree {
  const edits: Edits = new Map();
  for (const draft of drafts)
    for (const [path, list] of draft.edits) edits.set(path, getOrCreate(edits, path, () => []).concat(list));
  const paths = [...edits.keys()].filter((path) => SOURCE_FILE.test(path) && model.tree.text(path) !== undefined);
  const requests = drafts.flatMap((draft) => draft.imports);

  let tree = withEdits(model.tree, edits);
  const eachFile = (edit: (path: string) => TextEdit[]): Tree =>
    withEdits(tree, new Map(paths.map((path) => [path, edit(path)])));
  const parsed = (path: string): ts.SourceFile => {
    const result = model.sources.parse(path, tree.text(path)!);
    if ('file' in result) return result.file;
    throw new Error(
      `${drafts[0]!.id} would leave ${path} broken near line ${tree.originalLine(path, result.offset)}: it ${result.problem}`,
    );
  };
  tree = eachFile((path) => {
    const own = requests.filter((request) => request.path === path);
    if (own.length === 0) return [];
    const specifier = (from: string): string =>
      from.startsWith('support:') ? supportSpecifier(supportHome(model, path), path, from.slice(8)) : from;
    const before = model.sources.file(model.tree, path)!;
    const asRequire = usesRequire(before, tree.packageOf(path).manifest.type);
    const head = model.sources.parse(path, headOf(tree.text(path)!));
    return addImports('file' in head ? head.file : parsed(path), own, asRequire, specifier, before);
  });
  // Most of the imports that go are plain to see, and dropping those first spares a large file a second parse.
  tree = eachFile((path) => {
    const text = tree.text(path)!;
    const head = text.length > LARGE_FILE ? model.sources.parse(path, headOf(text)) : undefined;
    if (!head || !('file' in head)) return [];
    return dropUnusedImports(model.sources.file(model.tree, path), head.file, text.slice(head.file.end));
  });
  tree = eachFile((path) => {
    const [before, after] = [model.sources.file(model.tree, path), parsed(path)];
    const clash = redeclaredIn(after).find((name) => !before || !redeclaredIn(before).includes(name));
    if (clash) throw new Error(`${drafts[0]!.id} would declare ${clash} twice in ${path}`);
    return dropUnusedImports(before, after);
  });

  tree = withNewCopies(model, tree.withFiles(new Map(drafts.flatMap(({ files }) => [...files]))));

  const extras: Edits = new Map();
  const dependencies = drafts.flatMap((draft) => dependenciesOf(model, draft));
  for (const path of new Set(dependencies.map(({ manifest }) => manifest))) {
    const text = tree.text(path)!;
    extras.set(path, [
      difference(
        text,
        editManifest(
          path,
          text,
          dependencies.filter(({ manifest }) => manifest === path),
        ),
      ),
    ]);
  }
  return tree.with(extras);
}

/** The text up to the first gap between statements after its last import. That is all that adding one needs parsed. */
function headOf(text: string): string {
  const last = Math.max(...[...text.matchAll(/\b(?:import|require)\b(?!\.meta)/g)].map(({ index }) => index));
  const gap = last < 0 ? -1 : text.slice(last).search(/\r?\n\r?\n(?:const|let|export|function|async|class) /);
  return gap < 0 ? text : text.slice(0, last + gap);
}

/** Every file that a draft changes or brings. */
export function filesOf(model: Model, draft: Draft): string[] {
  const support = [...copiesOf(model, draft).keys()].filter((path) => model.tree.text(path) === undefined);
  return [
    ...new Set([
      ...draft.edits.keys(),
      ...draft.files.keys(),
      ...support,
      ...dependenciesOf(model, draft).map(({ manifest }) => manifest),
    ]),
  ].sort();
}

export function withEdits(tree: Tree, edits: Edits): Tree {
  const finished = [...edits].map(([path, list]): [string, TextEdit[]] => {
    const text = tree.text(path) ?? '';
    const finishOne = (edit: TextEdit): TextEdit => ({
      ...edit,
      text: finish(edit.text, lineEndingAt(text, edit.start)),
    });
    return [path, list.map((edit) => (edit.isExact ? edit : finishOne(edit)))];
  });
  return tree.with(new Map(finished));
}

/** A folder that this run makes grows with each change. One that was there before is left to the change `support`. */
function withNewCopies(model: Model, tree: Tree): Tree {
  const folders = [...usesByFolder(model, tree, tree.editedPaths())].filter(([folder]) => isNewFolder(model, folder));
  return tree.withFiles(new Map(folders.flatMap(([folder, uses]) => [...updateOf(model, tree, folder, uses).texts])));
}

/** The support modules that a draft's own imports lead to, in a folder that this run makes. */
function copiesOf(model: Model, draft: Draft): Map<string, string> {
  return new Map(
    draft.imports.flatMap(({ path, from, name }) => {
      const home = from.startsWith('support:') && supportHome(model, path);
      if (!home || !isNewFolder(model, home.folder)) return [];
      const use = { module: from.slice('support:'.length), name };
      return model.memo(`${home.folder}/${from}${home.extension}#${name}`, () => [...copiesFor(home, [use])]);
    }),
  );
}

function dependenciesOf(model: Model, draft: Draft): DependencyEdit[] {
  const imported = [
    ...draft.imports.map(({ path, from }) => ({ path, name: packageName(from) })),
    ...[...copiesOf(model, draft), ...draft.files].flatMap(([path, text = '']) =>
      [...text.matchAll(/(?:from |require\()'([^'.][^']*)'/g)].map(([, from = '']) => ({
        path,
        name: from.startsWith('node:') && path.endsWith('ts') ? '@types/node' : packageName(from),
      })),
    ),
  ];
  const implied = imported.flatMap(({ path, name }): DependencyEdit[] => {
    const { manifestPath, manifest } = model.tree.packageOf(path);
    const range = VERSIONS[name];
    const isTypes = name.startsWith('@types/');
    const isDeclared =
      declaredRange(manifest, name) ?? (isTypes && declaredRange(model.tree.packageOf('package.json').manifest, name));
    const isExplicit = draft.dependencies.some(
      (edit) => 'add' in edit && edit.add === name && edit.manifest === manifestPath,
    );
    if (!manifestPath || !range || isDeclared || isExplicit) return [];
    // A bundled server keeps its SDK among the development dependencies, and its other packages belong there too.
    const isBundled = manifest.devDependencies?.[SERVER_PACKAGE] && !manifest.peerDependencies?.[SERVER_PACKAGE];
    return [
      {
        manifest: manifestPath,
        add: name,
        range,
        section: isTypes || isBundled || model.sources.isTest(path) ? 'devDependencies' : 'dependencies',
      },
    ];
  });
  const wanted = [
    ...imported,
    ...draft.dependencies.flatMap((edit) => ('add' in edit ? [{ path: edit.manifest, name: edit.add }] : [])),
  ];
  return [...draft.dependencies, ...implied, ...wanted.flatMap(({ path, name }) => raised(model.tree, path, name))];
}

/** An older SDK 2 that is already declared lacks the hooks that the support modules use, and they would do nothing. */
function raised(tree: Tree, path: string, name: string): DependencyEdit[] {
  const { manifestPath, manifest, folder } = tree.packageOf(path);
  const wanted = name.startsWith('@modelcontextprotocol/') ? VERSIONS[name] : undefined;
  return DEPENDENCY_SECTIONS.flatMap((section) => {
    const declared = manifest[section]?.[name];
    const range = wanted && declared && resolvedRange(tree, folder, name, declared);
    return range && allowsBelow(range, wanted)
      ? [{ manifest: manifestPath!, set: [section, name], value: pinnedLike(range, wanted) }]
      : [];
  });
}

/** One edit that turns a text into another, so that lines outside it keep their numbers. */
export function difference(before: string, after: string): TextEdit {
  const limit = Math.min(before.length, after.length);
  let head = 0;
  while (head < limit && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < limit - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { start: head, end: before.length - tail, text: after.slice(head, after.length - tail), isExact: true };
}
