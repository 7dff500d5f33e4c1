// A bundler's list of packages to leave out, or to take in. Where it names SDK 1, it names the new packages instead.
import { posix } from 'node:path';
import { SPECIFIER, isTestFile } from '../../analysis/sources.js';
import { findAll, nameOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { packageName } from '../dependencies.js';
import type { Draft } from '../draft.js';
import type { Report } from '../report.js';
import { quoted, startsLine } from '../style.js';
import { nodeAt, replaceInList } from './json-lists.js';
import { PACKAGING } from './rules.js';
import { SDK_1, type Shipment } from './shipment.js';

const NAMES_SDK_1 = /modelcontextprotocol\\?\/sdk/;
const NAMES_SCOPE = /@modelcontextprotocol(?!\\?\/\w)/;
const LIST_NAME = /extern|bundl|inline|transpile|optimizeDeps|resolveOnly/i;
const BUILD_FILE = /\b(?:tsup|tsdown|esbuild|rollup|rolldown|webpack|rspack|vite|unbuild|Bun\.build)\b/;
const SDK_1_FLAG =
  /(?:--external[:= ]|--no-?[eE]xternal[= ]|-e )(\\"|'|)@modelcontextprotocol\/sdk(?:\/?\*)?\1(?=[ "])/g;

export function followInBundlers(shipment: Shipment): Report[] {
  if (!shipment.gainsSdk2) return [];
  followInJson(shipment);
  const { tree, start, home } = shipment;
  const isOwn = (path: string): boolean => [home.folder, '.'].includes(start.tree.packageOf(path).folder);
  const paths = [...tree.workspace.sources, ...tree.workspace.otherSources].filter(
    (path) =>
      !isTestFile(path) && isOwn(path) && [NAMES_SDK_1, NAMES_SCOPE].some((each) => each.test(tree.text(path) ?? '')),
  );
  return paths.flatMap((path) => {
    const file = shipment.source(path);
    const entries = file ? findAll(file, isEntry) : [];
    const loose =
      file && BUILD_FILE.test(path + file.text)
        ? findAll(file, (node) => isLooseName(node) && !entries.includes(node))
        : [];
    const compared = shipment.mayEdit(path) ? loose.filter(isCompared) : [];
    const left = shipment.mayEdit(path) ? loose.filter((each) => !isCompared(each)) : [...entries, ...loose];
    // Offsets in a file that a transform edited are not those that the user has.
    const startOf = (node: ts.Node): number => (shipment.edited.includes(path) ? 0 : node.getStart());
    const reports = left.map((node) => PACKAGING.in({ path, start: startOf(node) }, 'bundlerList', shipment.added));
    if (!shipment.mayEdit(path)) return reports;
    // The root's list may serve other packages, which are still on SDK 1.
    const replaces = shipment.dropsSdk1 && start.tree.packageOf(path).folder === home.folder;
    shipment.edit((draft) => {
      for (const list of new Set(entries.map(({ parent }) => parent))) {
        const own = entries.filter(({ parent }) => parent === list);
        follow(shipment, draft, own, replaces);
      }
      for (const name of compared) compareWithAll(draft, name, replaces ? shipment.added : [SDK_1, ...shipment.added]);
    });
    return reports;
  });
}

/** The package's bare name, other than as the key of an entry. */
function isLooseName(node: ts.Node): boolean {
  return (
    ts.isStringLiteralLike(node) &&
    node.text === SDK_1 &&
    !(isEntry(node.parent) || ts.isImportDeclaration(node.parent))
  );
}

function isCompared({ parent }: ts.Node): boolean {
  return ts.isBinaryExpression(parent) && /^[!=]==?$/.test(parent.operatorToken.getText());
}

/** As in `dependencies.filter((name) => name !== '…')`. */
function compareWithAll(draft: Draft, name: ts.Node, names: string[]): void {
  const test = name.parent as ts.BinaryExpression;
  const other = test.left === name ? test.right : test.left;
  const list = names.map((each) => quoted(name, each)).join(', ');
  const not = test.operatorToken.getText().startsWith('!') ? '!' : '';
  if (names.length === 1) draft.replace(name, list);
  else draft.replace(test, `${not}[${list}].includes(${other.getText()})`);
}

/** An item of a list, or a key of webpack's `externals`. */
function isEntry(node: ts.Node): boolean {
  const isItem =
    (ts.isStringLiteralLike(node) || ts.isRegularExpressionLiteral(node)) && ts.isArrayLiteralExpression(node.parent);
  const text = isItem ? node.text : ts.isPropertyAssignment(node) ? nameOf(node) : undefined;
  if (!text || !(NAMES_SDK_1.test(text) || (isItem && NAMES_SCOPE.test(text))) || /\s|--/.test(text)) return false;
  const { fileName, text: code } = node.getSourceFile();
  const isNamedSo = ts.findAncestor(node.parent, (each) => LIST_NAME.test(nameOf(each) ?? '')) !== undefined;
  return isNamedSo || (isItem && BUILD_FILE.test(fileName + code));
}

function follow(shipment: Shipment, draft: Draft, entries: ts.Node[], replaces: boolean): void {
  const [first, ...others] = entries as [ts.Node, ...ts.Node[]];
  const list = first.parent as ts.ArrayLiteralExpression | ts.ObjectLiteralExpression;
  const items: ts.NodeArray<ts.Node> = ts.isArrayLiteralExpression(list) ? list.elements : list.properties;
  // A pattern for the whole scope takes in SDK 2 too, though not what else is new.
  if (!entries.some((entry) => NAMES_SDK_1.test(entry.getText()))) {
    const rest = shipment.added.filter((name) => !name.startsWith('@modelcontextprotocol/'));
    const missing = rest.map((name) => quoted(list, name)).filter((text) => !list.getText().includes(text));
    return missing.length > 0 ? draft.append(list, missing) : undefined;
  }
  const written = entries.flatMap((entry) =>
    NAMES_SDK_1.test(entry.getText()) ? successorsOf(shipment, entry) : [entry.getText()],
  );
  const fresh = [...new Set(written)].filter(
    (text) => !items.some((item) => item.getText() === text && !entries.includes(item)),
  );
  const texts = replaces ? fresh : [first.getText(), ...fresh];
  if (texts.length > 0) draft.replace(first, texts.join(startsLine(first) ? ',\n' : ', '));
  if (replaces) draft.removeItems(items, texts.length > 0 ? others : entries);
}

/** Each new entry has the form of the old: a name, a wildcard, a pattern, or the exact modules that are imported. */
function successorsOf(shipment: Shipment, entry: ts.Node): string[] {
  const text = entry.getText();
  if (ts.isRegularExpressionLiteral(entry))
    return shipment.added.map((name) =>
      text.replace(/@?modelcontextprotocol\\\/sdk/, name.replaceAll(/[/.]/g, '\\$&')),
    );
  const old = ts.isStringLiteralLike(entry) ? entry.text : nameOf(entry)!;
  if (old === SDK_1 || old.endsWith('*')) {
    const forms = old === SDK_1 ? [text] : [text.replace(/\/?\*+/, ''), text];
    return shipment.added.flatMap((name) => forms.map((form) => form.replaceAll(SDK_1, name)));
  }
  const imported = [...shipment.edited, ...shipment.newModules]
    .flatMap((path) => [...shipment.tree.text(path)!.matchAll(SPECIFIER)].map((match) => match[1]!))
    .filter((specifier) => /^[@\w]/.test(specifier) && shipment.added.includes(packageName(specifier)));
  return imported
    .sort()
    .map((each) => (ts.isStringLiteralLike(entry) ? quoted(entry, each) : text.replaceAll(old, each)));
}

/** Flags in the manifest's scripts, and the lists of a bundler that is set up in JSON. */
function followInJson(shipment: Shipment): void {
  const { added, dropsSdk1 } = shipment;
  const names = dropsSdk1 ? added : [SDK_1, ...added];
  for (const path of ['package.json', 'tsup.config.json'].map((name) => shipment.path(name))) {
    let text = shipment.tree.text(path);
    if (!text?.includes(SDK_1)) continue;
    text = text.replace(SDK_1_FLAG, (flag) =>
      names.map((name) => flag.replace(SDK_1, name).replace(/\/\*/, '*')).join(' '),
    );
    const owners = posix.basename(path) === 'package.json' ? [['tsup'], ['tsdown'], ['unbuild']] : [[]];
    for (const owner of owners.filter((each) => nodeAt(text!, each)))
      for (const key of ['external', 'externals', 'noExternal'])
        text = replaceInList(text, [...owner, key], SDK_1, names);
    shipment.rewrite(path, text);
  }
}
