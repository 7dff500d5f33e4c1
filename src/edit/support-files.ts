// Where a package's support modules go, and in which language.
import { posix } from 'node:path';
import type { Model } from '../model/model.js';
import { SUPPORT_FOLDER, supportModuleOf } from '../analysis/sources.js';
import { TYPESCRIPT_FILE, isTypeScript } from '../analysis/syntax/syntax.js';
import type { ts } from '../analysis/syntax/typescript.js';
import type { Package } from '../workspace/manifest.js';
import { importsOf, usesRequire } from './imports.js';

/** The one module that is the user's to edit. It is written once. */
export const IDENTITY_MODULE = 'identity';

export interface SupportHome {
  folder: string;
  /** Which derived form is copied. */
  form: 'ts' | 'mjs' | 'cjs';
  /** The copies' extension, and the one by which they are imported. */
  extension: string;
  importedAs: string;
}

/**
 * The home is in the source folder of the file that builds the server, so that the same build covers both.
 * JavaScript that no compiler reads cannot import TypeScript, so in a package with both it has a home of its own.
 */
export function supportHome(model: Model, path: string): SupportHome {
  const { tree } = model;
  const { folder } = tree.packageOf(path);
  const isCompiled = (file: string): boolean =>
    TYPESCRIPT_FILE.test(file) || tree.workspace.tsconfig(posix.dirname(file))?.allowJs === true;
  const kindOf = (file: string): string =>
    !isCompiled(file) ? 'plain' : scriptFolders(model, folder).has(topOf(folder, file)) ? 'scripts' : 'compiled';
  const isPeer = (file: string): boolean =>
    tree.packageOf(file).folder === folder && (model.sources.isTest(path) || kindOf(file) === kindOf(path));
  return model.memo(`supportHome:${folder}:${model.sources.isTest(path) ? 'tests' : kindOf(path)}`, () => {
    const all = model.files.filter((file) => isPeer(file.fileName) && !file.isDeclarationFile);
    const own = all.filter((file) => !model.sources.isTest(file.fileName));
    const serving = own.filter((file) => /\b(?:new|extends) [\w.]*Server\b|['"]tools\/call['"]/.test(file.text));
    const candidates = [serving, own, all].find((list) => list.length > 0) ?? [model.sources.file(tree, path)!];
    const weight = (file: ts.SourceFile): number =>
      (isTypeScript(file) ? 0 : 100) + (/(?:^|\/)src\//.test(file.fileName) ? 0 : 50) + file.fileName.split('/').length;
    const first = candidates.toSorted((a, b) => weight(a) - weight(b))[0]!;

    const top = topOf(folder, first.fileName);
    const rootDir = tree.workspace.tsconfig(posix.dirname(first.fileName))?.rootDir ?? '';
    const parent = first.fileName.startsWith(`${rootDir}/`) && rootDir.length > top.length ? rootDir : top;
    const earlier = tree.workspace.sources.find((file) => supportModuleOf(file) && isPeer(file));
    const home = earlier ? posix.dirname(earlier) : posix.join(parent, SUPPORT_FOLDER);
    const isCommonJs = own.some((file) => usesRequire(file, tree.packageOf(file.fileName).manifest.type));
    return {
      folder: home,
      ...(isTypeScript(first) ? typeScriptForm(first, own) : javaScriptForm(isCommonJs, tree.packageOf(`${home}/x`))),
    };
  });
}

function topOf(folder: string, path: string): string {
  return posix.join(folder, posix.relative(folder, posix.dirname(path)).split('/')[0]!);
}

/** The folders that import by `.ts` where the server does not. Node runs them as they are, so they need their own home. */
function scriptFolders(model: Model, folder: string): Set<string> {
  return model.memo(`scriptFolders:${folder}`, () => {
    const own = model.files.filter(
      ({ fileName }) => model.tree.packageOf(fileName).folder === folder && !model.sources.isTest(fileName),
    );
    const topsWith = (pattern: RegExp): string[] =>
      own.filter(({ text }) => pattern.test(text)).map(({ fileName }) => topOf(folder, fileName));
    const direct = new Set(topsWith(/from ['"]\.[^'"]*\.[cm]?ts(?=['"])/));
    const serving = direct.size > 0 ? topsWith(/\b(?:new|extends) (?:Mcp)?Server\b/) : [];
    const compiled = serving.length > 0 ? topsWith(/from ['"]\.[^'"]*\.[cm]?js['"]/) : [];
    const isApart = serving.length > 0 && serving.every((top) => !direct.has(top) && compiled.includes(top));
    return isApart ? direct : new Set<string>();
  });
}

type Form = Omit<SupportHome, 'folder'>;

function typeScriptForm(first: ts.SourceFile, files: ts.SourceFile[]): Form {
  const kind = /\.([cm]?)tsx?$/.exec(first.fileName)![1];
  const relative = files
    .filter(isTypeScript)
    .flatMap(importsOf)
    .map(({ from }) => from)
    .filter((from) => from.startsWith('.') && !from.endsWith('.json'));
  const ends = (pattern: RegExp): boolean => relative.some((from) => pattern.test(from));
  const importedAs = ends(/\.[cm]?ts$/)
    ? `.${kind}ts`
    : relative.length === 0 || kind || ends(/\.[cm]?js$/)
      ? `.${kind}js`
      : '';
  return { form: 'ts', extension: `.${kind}ts`, importedAs };
}

/** ESM can import CommonJS, but not the other way round. */
function javaScriptForm(isCommonJs: boolean, { manifest }: Package): Form {
  const extension = isCommonJs === (manifest.type !== 'module') ? '.js' : isCommonJs ? '.cjs' : '.mjs';
  return { form: isCommonJs ? 'cjs' : 'mjs', extension, importedAs: extension };
}

export function supportSpecifier(home: SupportHome, importer: string, module: string): string {
  return relativeSpecifier(importer, posix.join(home.folder, module + home.importedAs));
}

export function relativeSpecifier(importer: string, target: string): string {
  const relative = posix.relative(posix.dirname(importer), target);
  return relative.startsWith('..') ? relative : `./${relative}`;
}

/** Whether a file is one that the tool manages, and that a reviewer may pass over. */
export function isSupportFile(path: string): boolean {
  const isInFolder = posix.basename(posix.dirname(path)) === SUPPORT_FOLDER;
  return (
    isInFolder &&
    supportModuleOf(path) !== IDENTITY_MODULE &&
    (supportModuleOf(path) !== undefined || /\/(?:copies\.json|\.gitattributes)$/.test(path))
  );
}
