// Lexical scope: which declaration a name means, and where that declaration is used.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { contains, isAssignment, isFunction, outermost, walk } from './syntax.js';
import { ts } from './typescript.js';

export interface Binding {
  name: string;
  /** A variable, parameter, binding element, function, class, type or import. */
  declaration: ts.NamedDeclaration;
  /** Every use but the declaration's own name, in source order. */
  references: ts.Identifier[];
}

/** No question is asked more often, so the answer is kept on the node. */
type Bound = ts.Identifier & { binding?: Binding };

/** Every name that a file declares or uses freely. */
const namesByFile = new WeakMap<ts.SourceFile, Set<string>>();

const redeclaredByFile = new WeakMap<ts.SourceFile, string[]>();

/** What an identifier names, at a use or at its declaration. Undefined for globals and property names. */
export function bindingOf(identifier: ts.Node): Binding | undefined {
  if (identifier.kind !== ts.SyntaxKind.Identifier) return undefined;
  if (!(identifier as Bound).binding) namesIn(identifier.getSourceFile());
  return (identifier as Bound).binding;
}

export function isNameTaken(file: ts.SourceFile, name: string): boolean {
  return namesIn(file).has(name);
}

/** The names that one scope declares twice, where JavaScript forbids it. */
export function redeclaredIn(file: ts.SourceFile): string[] {
  namesIn(file);
  return redeclaredByFile.get(file) ?? [];
}

/** `wanted`, or `wanted2` and so on when the file already has that name. */
export function freeName(file: ts.SourceFile, wanted: string): string {
  let name = wanted;
  for (let count = 2; isNameTaken(file, name); count++) name = `${wanted}${count}`;
  return name;
}

/** The bindings that code uses and does not itself declare. */
export function freeBindings(root: ts.Node): Set<Binding> {
  const found = new Set<Binding>();
  walk(root, (node) => {
    const binding = bindingOf(node);
    if (binding && (binding.declaration.pos < root.pos || binding.declaration.end > root.end)) found.add(binding);
  });
  return found;
}

/** The bindings that a statement or a parameter brings into its scope. */
export function declaredBindings(node: ts.Node): Binding[] {
  if (ts.isVariableStatement(node)) return node.declarationList.declarations.flatMap(declaredBindings);
  const { name } = node as ts.NamedDeclaration;
  if (!name) return [];
  if (ts.isIdentifier(name)) return [bindingOf(name) ?? []].flat();
  return 'elements' in name ? [...name.elements].flatMap(declaredBindings) : [];
}

/** The assignments whose whole left side is this variable. */
export function assignmentsTo(binding: Binding): ts.BinaryExpression[] {
  return binding.references.flatMap((reference) => {
    const target = outermost(reference);
    return isAssignment(target.parent) && target.parent.left === target ? [target.parent] : [];
  });
}

/** The block, function or file in which a declaration is visible. */
export function scopeOf(declaration: ts.Node): ts.Node {
  const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
  if (ts.isFunctionExpression(root) || ts.isClassExpression(root)) return root;
  if (ts.isParameter(root) || ts.isTypeParameterDeclaration(root)) return root.parent;
  const isHoisted = ts.isVariableDeclarationList(root.parent) && !(root.parent.flags & ts.NodeFlags.BlockScoped);
  return ts.findAncestor(
    root.parent,
    (node) => ts.isSourceFile(node) || (isHoisted ? isFunction(node) : isBlockScope(node)),
  )!;
}

function isBlockScope(node: ts.Node): boolean {
  return (
    ts.isBlock(node) ||
    ts.isModuleBlock(node) ||
    ts.isCaseBlock(node) ||
    ts.isCatchClause(node) ||
    ts.isIterationStatement(node, false)
  );
}

const Kind = ts.SyntaxKind;
const DECLARATIONS = new Set([
  Kind.VariableDeclaration,
  Kind.Parameter,
  Kind.BindingElement,
  Kind.TypeParameter,
  Kind.FunctionDeclaration,
  Kind.FunctionExpression,
  Kind.ClassDeclaration,
  Kind.ClassExpression,
  Kind.InterfaceDeclaration,
  Kind.TypeAliasDeclaration,
  Kind.EnumDeclaration,
  Kind.ModuleDeclaration,
  Kind.ImportClause,
  Kind.ImportSpecifier,
  Kind.NamespaceImport,
  Kind.ImportEqualsDeclaration,
]);

function namesIn(file: ts.SourceFile): Set<string> {
  let names = namesByFile.get(file);
  if (!names) namesByFile.set(file, (names = bind(file)));
  return names;
}

/** Gives each identifier its binding, and returns the file's names. */
function bind(file: ts.SourceFile): Set<string> {
  const byName = new Map<string, Map<ts.Node, Binding>>();
  const uses: Bound[] = [];
  walk(file, (node) => {
    if (node.kind !== Kind.Identifier) return;
    const identifier = node as Bound;
    const declaration = node.parent as ts.NamedDeclaration;
    if (DECLARATIONS.has(declaration.kind) && declaration.name === node) {
      const name = identifier.text;
      const byScope = getOrCreate(byName, name, () => new Map());
      const binding = getOrCreate(byScope, scopeOf(declaration), () => ({ name, declaration, references: [] }));
      // A value may share its name with a type or with overloads; the declaration that runs wins.
      if (runs(declaration) && !runs(binding.declaration)) binding.declaration = declaration;
      if (
        binding.declaration !== declaration &&
        runs(declaration) &&
        [declaration, binding.declaration].some(isLexical)
      )
        getOrCreate(redeclaredByFile, file, () => []).push(name);
      identifier.binding = binding;
    } else if (isUse(identifier)) uses.push(identifier);
  });

  const names = new Set(byName.keys());
  for (const use of uses) {
    const byScope = byName.get(use.text);
    if (!byScope) names.add(use.text);
    let binding = byScope?.size === 1 ? byScope.get(file) : undefined;
    for (let scope = use.parent; byScope && scope && !binding; scope = scope.parent) binding = byScope.get(scope);
    binding?.references.push(use);
    if (binding) use.binding = binding;
  }
  return names;
}

function isLexical(declaration: ts.Node): boolean {
  return (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) !== 0;
}

function runs(declaration: ts.Node): boolean {
  if (ts.isFunctionDeclaration(declaration)) return declaration.body !== undefined;
  return !ts.isInterfaceDeclaration(declaration) && !ts.isTypeAliasDeclaration(declaration);
}

/** Whether an identifier stands for a variable, and is not the name of a property or a declaration. */
export function isUse(node: ts.Identifier): boolean {
  const { parent } = node;
  if (ts.isPropertyAccessExpression(parent)) return parent.expression === node;
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  if (ts.isExportSpecifier(parent))
    return !parent.parent.parent.moduleSpecifier && (parent.propertyName ?? parent.name) === node;
  if (ts.isQualifiedName(parent)) return parent.left === node;
  const { name, propertyName, label, qualifier } = parent as unknown as Record<string, unknown>;
  return node !== name && node !== propertyName && node !== label && node !== qualifier;
}

/** Whether code at another place could use a name. */
export function isVisibleAt({ declaration }: Binding, at: ts.Node): boolean {
  const runsLater = ts.findAncestor(at.parent, isFunction) !== ts.findAncestor(declaration.parent, isFunction);
  const isVariable = ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration);
  return contains(scopeOf(declaration), at) && (!isVariable || declaration.pos < at.pos || runsLater);
}
