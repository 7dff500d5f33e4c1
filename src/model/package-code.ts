// Searches all of one package's code, also the files that do not mention MCP.
import { supportModuleOf } from '../analysis/sources.js';
import { bindingOf } from '../analysis/syntax/scope.js';
import { findAll, nameOf, unwrap } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import type { Package } from '../workspace/manifest.js';
import type { Model } from './model.js';

export interface PackageCode {
  model: Model;
  home: Package;
}

/** The packages that have MCP code. */
export function packagesOf(model: Model): PackageCode[] {
  const folders = new Set(model.files.map(({ fileName }) => model.tree.packageOf(fileName).folder));
  return [...folders].map((folder) => ({ model, home: model.tree.packageOf(`${folder}/package.json`) }));
}

/** Every source file of the package whose text matches, whether it concerns MCP or not. */
export function filesMatching({ model, home }: PackageCode, pattern: RegExp): ts.SourceFile[] {
  const { tree } = model;
  return tree.workspace.sources
    .filter((path) => tree.packageOf(path).folder === home.folder && !supportModuleOf(path))
    .filter((path) => !/\.d\.[cm]?ts$/.test(path) && pattern.test(tree.text(path) ?? ''))
    .flatMap((path) => model.sources.file(tree, path) ?? []);
}

/** The identifiers in the package's own code that are one of these words. */
export function wordsIn(code: PackageCode, words: RegExp): ts.Identifier[] {
  const whole = new RegExp(`^(?:${words.source})$`);
  return filesMatching(code, words)
    .filter((file) => !code.model.sources.isTest(file.fileName))
    .flatMap((file) => findAll(file, ts.isIdentifier).filter(({ text }) => whole.test(text)));
}

/** What an argument is written as: itself, or the value of a constant that nothing else uses. */
export function writtenAs(argument: ts.Expression): ts.Node {
  const { declaration, references } = bindingOf(argument) ?? {};
  const isPrivate =
    declaration &&
    ts.isVariableDeclaration(declaration) &&
    ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.Const &&
    !(ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Export) &&
    references?.length === 1;
  return (isPrivate && declaration.initializer) || argument;
}

/** The properties of an object literal by name. Undefined for anything else, and for one with unknown keys. */
export function propertiesOf(node: ts.Node): Map<string, ts.ObjectLiteralElementLike> | undefined {
  const literal = unwrap(node);
  if (!ts.isObjectLiteralExpression(literal) || literal.properties.some((each) => !nameOf(each))) return undefined;
  return new Map(literal.properties.map((each) => [nameOf(each)!, each]));
}
