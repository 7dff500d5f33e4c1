// A package that ships no dependencies may bundle just the one file that passes them on. New imports go through it too.
import { posix } from 'node:path';
import { supportModuleOf } from '../../analysis/sources.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { code } from '../code.js';
import { SERVER_PACKAGE, packageName } from '../dependencies.js';
import { addImports, aliasFor, importsOf } from '../imports.js';
import type { Report } from '../report.js';
import { quoted } from '../style.js';
import { relativeSpecifier, supportHome } from '../support-files.js';
import { SDK_1, type Shipment } from './shipment.js';

const SERVER_MODULE = /^@modelcontextprotocol\/(?:sdk\/)?server\b/;

export function importThroughVendorFile(shipment: Shipment): Report[] {
  const path = vendorPath(shipment);
  const vendor = path && shipment.mayEdit(path) && shipment.source(path);
  if (!vendor) return [];
  const { start } = shipment;
  const top = posix.dirname(supportHome(start, path).folder);
  const shipped = shipment.edited.filter(
    (each) => each !== path && !posix.relative(top, each).startsWith('..') && !start.sources.isTest(each),
  );
  const lines = new Map<string, Set<string>>();
  for (const each of shipped.filter((file) => /\.m?[jt]sx?$/.test(file))) redirect(shipment, each, vendor, lines);
  shipment.edit((draft) => {
    for (const [from, names] of lines)
      draft.addAfter(
        vendor.statements.findLast(ts.isExportDeclaration)!,
        code(vendor)`export { ${[...names].sort().join(', ')} } from ${quoted(vendor, from)};`,
      );
  });
  return [];
}

/** The file that passes on the server's classes, if no other loads them and the SDK is not installed with the package. */
function vendorPath({ start, home: { manifest, folder } }: Shipment): string | undefined {
  if (manifest.private || ![SDK_1, SERVER_PACKAGE].some((name) => manifest.devDependencies?.[name])) return undefined;
  if ([SDK_1, SERVER_PACKAGE].some((name) => manifest.dependencies?.[name] ?? manifest.peerDependencies?.[name]))
    return undefined;
  const loads = (statement: ts.Statement): boolean =>
    (ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement)) &&
    SERVER_MODULE.test(statement.moduleSpecifier?.getText().slice(1) ?? '') &&
    !/^\w+ type\b/.test(statement.getText());
  const statements = start.files
    .filter(({ fileName }) => start.tree.packageOf(fileName).folder === folder && !supportModuleOf(fileName))
    .filter(({ fileName }) => !start.sources.isTest(fileName))
    .flatMap((file) => file.statements.filter(loads));
  return statements.every(ts.isExportDeclaration) ? statements[0]?.getSourceFile().fileName : undefined;
}

/** `lines` gains, by specifier, what the vendor file has yet to pass on. */
function redirect(shipment: Shipment, path: string, vendor: ts.SourceFile, lines: Map<string, Set<string>>): void {
  const { start, added } = shipment;
  const file = shipment.source(path)!;
  const replaced: ts.Statement[] = [];
  const own = importsOf(start.sources.file(start.tree, file.fileName)!).find(
    ({ from }) => start.sources.resolve(file.fileName, from) === vendor.fileName,
  );
  const from =
    own?.from ??
    relativeSpecifier(path, vendor.fileName).replace(/\.\w+$/, supportHome(start, vendor.fileName).importedAs);
  const requests = importsOf(file).flatMap(({ statement, from: source, list, isTypeOnly }) => {
    const isSupport = source.startsWith('support:');
    if (!ts.isImportDeclaration(statement) || isTypeOnly || !list) return [];
    if (!isSupport && !added.includes(packageName(source))) return [];
    const { text } = statement.moduleSpecifier as ts.StringLiteral;
    const specifier = isSupport ? relativeSpecifier(vendor.fileName, posix.join(posix.dirname(path), text)) : text;
    replaced.push(statement);
    return (list as ts.NodeArray<ts.ImportSpecifier>).map(({ propertyName, name: local, isTypeOnly: isType }) => {
      const { text: wanted } = propertyName ?? local;
      const name = passOn(vendor, specifier, wanted, isType, lines);
      return { path: file.fileName, name, local: local.text, from, isType };
    });
  });
  shipment.edit((draft) => {
    for (const edit of addImports(file, requests, false, (each) => each, file)) draft.edit(path, edit);
  });
  const texts = replaced.map((each) => each.getText());
  shipment.edit((draft) => {
    for (const each of shipment.source(path)!.statements)
      if (texts.includes(each.getText())) draft.remove(each, { keepsComments: true });
  });
}

/** Returns the name under which the vendor file exports it. */
function passOn(
  vendor: ts.SourceFile,
  from: string,
  name: string,
  isType: boolean,
  lines: Map<string, Set<string>>,
): string {
  const naming = vendor.statements.filter((each) =>
    new RegExp(`\\b${name}\\b`).test(each.getText().split(' from ')[0]!),
  );
  if (naming.some((each) => ts.isExportDeclaration(each) && each.moduleSpecifier?.getText().slice(1, -1) === from))
    return name;
  const alias = naming.length > 0 ? aliasFor(name) : name;
  getOrCreate(lines, from, () => new Set()).add(
    `${isType ? 'type ' : ''}${name}${alias === name ? '' : ` as ${alias}`}`,
  );
  return alias;
}
