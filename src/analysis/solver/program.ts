// Some files with all that they import: the code that the analysis can see.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Tree } from '../../workspace/tree.js';
import { type Sources, supportModuleOf } from '../sources.js';
import { indexOf } from '../syntax/file-index.js';
import { type Access, type Invocation, calledName, findAll, isAccess, nameOf, pathOf } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';

export class Program {
  readonly files: ReadonlySet<ts.SourceFile>;
  /** The imports that lead to no file of the project. */
  readonly packageImports: ts.StringLiteralLike[] = [];
  private readonly tree: Tree;
  readonly sources: Sources;
  private readonly importers = new Map<ts.SourceFile, ts.StringLiteralLike[]>();
  private readonly accesses = new Map<string, Access[]>();
  private readonly targets: Map<string, Access[]>;

  constructor(tree: Tree, sources: Sources, roots: readonly ts.SourceFile[]) {
    this.tree = tree;
    this.sources = sources;
    const files = new Set(roots);
    for (const file of files) {
      for (const specifier of indexOf(file).imports) {
        const target = this.fileOf(specifier);
        if (!target) {
          this.packageImports.push(specifier);
          continue;
        }
        files.add(target);
        getOrCreate(this.importers, target, () => []).push(specifier);
      }
    }
    this.files = files;
    this.targets = groupByName(
      [...files].flatMap((file) => indexOf(file).targets),
      (target) => nameOf(target)?.replace(/^\d+$/, ''),
    );
  }

  /** The project's file that an import means. Support modules are known by name, and are not read. */
  fileOf(specifier: ts.StringLiteralLike): ts.SourceFile | undefined {
    const path = this.pathOf(specifier);
    return path === undefined || supportModuleOf(specifier.text) ? undefined : this.sources.file(this.tree, path);
  }

  pathOf(specifier: ts.StringLiteralLike): string | undefined {
    return this.sources.resolve(pathOf(specifier), specifier.text);
  }

  importsOf(file: ts.SourceFile): readonly ts.StringLiteralLike[] {
    return this.importers.get(file) ?? [];
  }

  /** Every `x.name` that is written to. Without a name, every `x[key]` and `x[0]`. */
  targetsNamed(name: string | undefined): readonly Access[] {
    return this.targets.get(name ?? '') ?? [];
  }

  namedTargets(): Access[] {
    return [...this.targets].flatMap(([name, targets]) => (name ? targets : []));
  }

  /** Every `x.name`. */
  accessesNamed(name: string): readonly Access[] {
    return getOrCreate(this.accesses, name, () =>
      [...this.files].filter(({ text }) => text.includes(name)).flatMap((file) => accessesIn(file).get(name) ?? []),
    );
  }

  /** Each node that takes a member of this name: `x.name`, `{ name } = x`, an import or a re-export. */
  takersOf(name: string): ts.Node[] {
    const word = new RegExp(`(?<![\\w$])${name.replaceAll('$', '\\$')}(?![\\w$])`, 'g');
    return [...this.files].flatMap((file) =>
      [...(file.text.includes(name) ? file.text.matchAll(word) : [])].flatMap(
        ({ index }) => takerAt(file, index) ?? [],
      ),
    );
  }

  /** The calls and `new` expressions whose last name matches. */
  callsNamed(name: RegExp): Invocation[] {
    return [...this.files].flatMap((file) => {
      const byName = callsIn(file);
      const calls = [...byName.keys()].filter((each) => name.test(each)).flatMap((each) => byName.get(each)!);
      return calls.sort((a, b) => a.pos - b.pos || b.end - a.end);
    });
  }
}

const accessesByFile = new WeakMap<ts.SourceFile, Map<string, Access[]>>();
const callsByFile = new WeakMap<ts.SourceFile, Map<string, Invocation[]>>();

function accessesIn(file: ts.SourceFile): Map<string, Access[]> {
  return getOrCreate(accessesByFile, file, () => groupByName(findAll(file, isAccess), nameOf));
}

function takerAt(node: ts.Node, offset: number): ts.Node | undefined {
  const inner = ts.forEachChild(node, (child) => (child.pos <= offset && offset < child.end ? child : undefined));
  if (inner) return takerAt(inner, offset);
  const { parent } = node;
  if (!parent) return undefined;
  if (ts.isImportSpecifier(parent)) return parent.name;
  if (isAccess(parent)) return parent.expression === node ? undefined : parent;
  return ts.isBindingElement(parent) || ts.isExportSpecifier(parent) || ts.isQualifiedName(parent) ? parent : undefined;
}

function callsIn(file: ts.SourceFile): Map<string, Invocation[]> {
  return getOrCreate(callsByFile, file, () => groupByName(indexOf(file).calls, calledName));
}

function groupByName<T>(nodes: T[], name: (node: T) => string | undefined): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const node of nodes) getOrCreate(groups, name(node) ?? '', () => []).push(node);
  return groups;
}
