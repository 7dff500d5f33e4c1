import { Draft } from '../../src/edit/draft.js';
import { importsOf } from '../../src/edit/imports.js';
import type { Report } from '../../src/edit/report.js';
import type { DeclaredRule, Details, Reason } from '../../src/edit/rule.js';
import type { Flow } from '../../src/analysis/flow/flow.js';
import type { Model } from '../../src/model/model.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { nameOf, pathOf, walk } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Package } from '../../src/workspace/manifest.js';
import { CLIENT, SERVER, type Side, destinationOf, sdkModuleOf } from './symbols.js';
import { type Zod, zodOf } from './versions.js';

const IMPORTS_SERVER = /['"]@modelcontextprotocol\/(?:sdk\/(?:dist\/\w+\/)?)?server(?!\/auth)/;
const IMPORTS_CLIENT = /['"]@modelcontextprotocol\/(?:sdk\/(?:dist\/\w+\/)?)?client/;

/** The move of one package, while its parts write it. */
export class Migration {
  readonly model: Model;
  readonly flow: Flow;
  readonly home: Package;
  readonly files: ts.SourceFile[];
  readonly draft: Draft;
  readonly reports: Report[] = [];
  /** Nodes that an edit has replaced or removed. No other edit may touch them, and they need no import. */
  readonly gone = new Set<ts.Node>();
  /** Nodes that a finding covers. */
  readonly claimed = new Set<ts.Node>();
  /** Imported names that new code uses. */
  readonly kept = new Set<ts.Node>();
  /** The SDK 2 modules that the rewritten imports name. */
  readonly imported: { path: string; from: string }[] = [];
  /** The schemas of the prompts that need no adapter. */
  readonly plainPrompts: ts.Node[] = [];
  /** Whether something still needs the SDK 1 package. */
  keepsSdk1 = false;
  readonly hasServer: boolean;
  readonly hasClient: boolean;
  private readonly sides = new Map<ts.SourceFile, Side>();
  private knownZod: Zod | undefined;

  constructor(model: Model, home: Package, files: ts.SourceFile[]) {
    this.model = model;
    this.flow = model.flowWithTests;
    this.home = home;
    this.files = files;
    this.draft = new Draft(changeId(home.folder), 'Move from @modelcontextprotocol/sdk 1.x to the 2.x packages');
    this.hasServer = files.some(({ text }) => IMPORTS_SERVER.test(text));
    this.hasClient = files.some(({ text }) => IMPORTS_CLIENT.test(text));
  }

  get zod(): Zod {
    return (this.knownZod ??= zodOf(this.model, this.home));
  }

  report<Reasons extends Record<string, Reason>, Name extends keyof Reasons>(
    node: ts.Node,
    rule: DeclaredRule<Reasons>,
    reason: Name,
    ...details: Details<Reasons[Name]>
  ): void {
    this.reports.push(rule.at(node, reason, ...details));
    this.claimed.add(node);
  }

  replace(node: ts.Node, text: string): void {
    this.draft.replace(node, text);
    this.forget(node);
  }

  /** Asserts a type, without a pair of parentheses where none is needed. */
  cast(node: ts.Node, type: string): void {
    const isLoose = ts.isBinaryExpression(node) || ts.isConditionalExpression(node) || ts.isArrowFunction(node);
    const isHeld =
      ts.isLeftHandSideExpression(node.parent) &&
      (node.parent as ts.CallExpression).expression === node &&
      !ts.isParenthesizedExpression(node.parent);
    this.draft.wrap(
      node,
      '('.repeat(Number(isLoose) + Number(isHeld)),
      `${isLoose ? ')' : ''} as ${type}${isHeld ? ')' : ''}`,
    );
  }

  forget(node: ts.Node): void {
    walk(node, (each) => void this.gone.add(each));
  }

  sideOf(node: ts.Node): Side {
    const file = node.getSourceFile();
    if (!this.sides.has(file)) {
      const isClient = !IMPORTS_SERVER.test(file.text) && IMPORTS_CLIENT.test(file.text);
      this.sides.set(file, isClient || (this.hasClient && !this.hasServer) ? CLIENT : SERVER);
    }
    return this.sides.get(file)!;
  }

  uses(node: ts.Node, from: string): void {
    if (from.startsWith('@modelcontextprotocol/')) this.imported.push({ path: pathOf(node), from });
  }

  /** The name by which new code reaches an export of SDK 2. An import of the same name from SDK 1 serves. */
  name(anchor: ts.Node, name: string, options: { isType?: boolean } = {}): string {
    const side = this.sideOf(anchor);
    for (const { from, list, isTypeOnly } of importsOf(anchor.getSourceFile())) {
      const module = sdkModuleOf(from);
      const item = list?.find((each) => nameOf(each) === name && !each.propertyName);
      if (module === undefined || !item || destinationOf(module, name, side)?.name !== name) continue;
      if (!options.isType && (isTypeOnly || (ts.isImportSpecifier(item) && item.isTypeOnly))) continue;
      this.kept.add(bindingOf(item.name)!.declaration);
      return name;
    }
    this.uses(anchor, side);
    return this.draft.import(anchor, name, side, options);
  }
}

function changeId(folder: string): string {
  return folder === '.' ? 'sdk-v2' : `sdk-v2:${folder}`;
}
