// The support folder is generated, and must stay as it is to be updated. So linters and formatters pass over it.
import { posix } from 'node:path';
import semver from 'semver';
import { SUPPORT_FOLDER } from '../../analysis/sources.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { calledName, isAssignment, nameOf, unwrap, valueOfProperty } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { declaredRange } from '../../workspace/manifest.js';
import type { Draft } from '../draft.js';
import type { Report } from '../report.js';
import { lineEnding, quoted, startsLine } from '../style.js';
import { BIOME_CONFIGS, PRETTIER_CONFIGS } from './formatter-settings.js';
import { appendToList, readJson } from './json-lists.js';
import { PACKAGING } from './rules.js';
import type { Shipment } from './shipment.js';

const GLOB = `**/${SUPPORT_FOLDER}/**`;
const FLAT_CONFIGS = ['js', 'mjs', 'cjs', 'ts', 'mts', 'cts'].map((ending) => `eslint.config.${ending}`);
const ESLINTRC = ['', '.json', '.js', '.cjs', '.yml', '.yaml'].map((ending) => `.eslintrc${ending}`);

export function exemptSupportFolder(shipment: Shipment): Report[] {
  return shipment.newModules.length === 0 ? [] : shipment.folders.flatMap((folder) => exemptIn(shipment, folder));
}

/** Ignore files count only in the folder where the tool is run, so each folder that runs it has its own. */
function exemptIn(shipment: Shipment, folder: string): Report[] {
  const at = (name: string): string => posix.join(folder, name);
  const existing = (names: string[]): string[] =>
    names.map(at).filter((path) => shipment.tree.text(path) !== undefined);
  const isOpen = (path: string): boolean => !shipment.tree.text(path)?.includes(SUPPORT_FOLDER);
  const manifest = existing(['package.json'])[0] ? shipment.tree.packageOf(at('package.json')).manifest : {};
  const runs = (tool: RegExp): boolean => tool.test(JSON.stringify(manifest.scripts ?? {}));
  const ignoreIn = (path: string): void => {
    if (isOpen(path) && shipment.mayEdit(path)) shipment.rewrite(path, withLine(shipment.tree.text(path) ?? ''));
  };

  const prettierFiles = existing([...PRETTIER_CONFIGS, '.prettierignore', '.oxfmtrc.json', '.oxfmtrc.jsonc']);
  if (prettierFiles.length > 0 || manifest.prettier || declaredRange(manifest, 'prettier') || runs(/prettier|oxfmt/))
    ignoreIn(at('.prettierignore'));

  for (const path of existing(BIOME_CONFIGS).filter((each) => isOpen(each) && shipment.mayEdit(each)))
    shipment.rewrite(path, withBiomeExemption(shipment.tree.text(path)!, declaredRange(manifest, '@biomejs/biome')));

  const [oxlintrc] = existing(['.oxlintrc.json']);
  if (oxlintrc && isOpen(oxlintrc) && shipment.mayEdit(oxlintrc))
    shipment.rewrite(oxlintrc, appendToList(shipment.tree.text(oxlintrc)!, ['ignorePatterns'], [GLOB]));

  const [flat] = existing(FLAT_CONFIGS);
  const usesIgnoreFile = existing([...ESLINTRC, '.eslintignore']).length > 0 || manifest.eslintConfig;
  // oxlint reads the same file.
  if ((!flat && usesIgnoreFile) || (!oxlintrc && runs(/oxlint/))) ignoreIn(at('.eslintignore'));
  if (!flat || !isOpen(flat)) return [];
  const file = shipment.mayEdit(flat) ? shipment.source(flat) : undefined;
  const config = file && exportedBy(file);
  if (!config) return [PACKAGING.in({ path: flat }, 'notExempt')];
  shipment.edit((draft) => ignoreInFlatConfig(draft, config));
  return [];
}

function withLine(text: string): string {
  const ending = lineEnding(text);
  const line = `${SUPPORT_FOLDER}/`;
  return text === '' || text.endsWith('\n') ? text + line + ending : text + ending + line;
}

/** Biome 2 has one list with negated patterns, where Biome 1 has a list to ignore. */
function withBiomeExemption(text: string, range: string | undefined): string {
  const config = readJson<{ $schema?: string; files?: { includes?: string[] } }>(text);
  if (!config) return text;
  const version = semver.coerce(range) ?? semver.coerce(/schemas\/([\d.]+)/.exec(config.$schema ?? '')?.[1]);
  if (version ? version.major < 2 : /"(?:ignore|include)"\s*:/.test(text))
    return appendToList(text, ['files', 'ignore'], [GLOB]);
  // From 2.2 on, Biome's own lint asks for the folder's bare name.
  const pattern = version && semver.lt(version, '2.2.0') ? `!${GLOB}` : `!**/${SUPPORT_FOLDER}`;
  return appendToList(text, ['files', 'includes'], config.files?.includes?.length ? [pattern] : ['**', pattern]);
}

type Config = ts.ArrayLiteralExpression | ts.CallExpression;

/** The list of a flat configuration, or the call that takes its items one by one. */
function exportedBy(file: ts.SourceFile): Config | undefined {
  const [exported] = file.statements.flatMap((statement) => {
    if (ts.isExportAssignment(statement)) return [statement.expression];
    const inner = ts.isExpressionStatement(statement) ? statement.expression : statement;
    return isAssignment(inner) && inner.left.getText() === 'module.exports' ? [inner.right] : [];
  });
  const name = exported && bindingOf(unwrap(exported))?.declaration;
  const value = name && ts.isVariableDeclaration(name) ? name.initializer : exported;
  const config = value && unwrap(value);
  if (!config || ts.isArrayLiteralExpression(config)) return config;
  if (!ts.isCallExpression(config) || !/^(?:config|defineConfig)$/.test(calledName(config) ?? '')) return undefined;
  const [first] = config.arguments;
  return first && ts.isArrayLiteralExpression(first) ? first : first && config;
}

function ignoreInFlatConfig(draft: Draft, config: Config): void {
  const items = ts.isCallExpression(config) ? config.arguments : config.elements;
  const pattern = quoted(config, GLOB);
  const list = items.map(globalIgnoresIn).find((each) => each !== undefined);
  if (list) return draft.append(list, [pattern]);
  const entry = `{ ignores: [${pattern}] }`;
  if (!ts.isCallExpression(config)) return draft.append(config, [entry]);
  const last = items.at(-1)!;
  draft.replaceRange(last, last.end, last.end, `,${startsLine(last) ? '\n' : ' '}${entry}`);
}

/** `ignores` holds for every rule only in an item that has nothing else but a name. */
function globalIgnoresIn(item: ts.Expression): ts.ArrayLiteralExpression | undefined {
  const properties = ts.isObjectLiteralExpression(item)
    ? item.properties.filter((each) => nameOf(each) !== 'name')
    : [];
  const isCall = ts.isCallExpression(item) && calledName(item) === 'globalIgnores';
  const isAlone = properties.length === 1 && nameOf(properties[0]!) === 'ignores';
  const list = isCall ? item.arguments[0] : isAlone ? valueOfProperty(properties[0]!) : undefined;
  return list && ts.isArrayLiteralExpression(list) ? list : undefined;
}
