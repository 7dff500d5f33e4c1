// Copies code from a route, or from a helper that it calls, to the 2026 branch, where its names must still hold.
import { posix } from 'node:path';
import { copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { importsOf } from '../../src/edit/imports.js';
import { quoted } from '../../src/edit/style.js';
import { fieldsOf } from '../../src/analysis/flow/evaluate-member.js';
import { argumentsOf, parametersOf } from '../../src/analysis/flow/link.js';
import type { Model } from '../../src/model/model.js';
import { type Binding, bindingOf, isUse, isVisibleAt } from '../../src/analysis/syntax/scope.js';
import { supportCallee } from '../../src/model/sdk.js';
import { isTransport } from '../../src/model/state/sessions.js';
import { supportModuleOf } from '../../src/analysis/sources.js';
import {
  type FunctionNode,
  type Invocation,
  contains,
  hasModifier,
  isFunction,
  nameOf,
  pathOf,
  receiverOf,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { NotConverted } from './rules.js';

export class Copier {
  private readonly declared = new Set<Binding>();
  /** What the parameters of inlined helpers stand for, and by its function, what `this` does. */
  private readonly given = new Map<ts.Node, ts.Expression | undefined>();

  constructor(
    private readonly model: Model,
    private readonly draft: Draft,
    private readonly at: ts.Node,
  ) {}

  declare(bindings: Binding[]): void {
    bindings.forEach((binding) => this.declared.add(binding));
  }

  enter(fn: FunctionNode, call: Invocation): void {
    parametersOf(fn).forEach((parameter, index) =>
      this.given.set(parameter, argumentsOf(call)[index] ?? parameter.initializer),
    );
    this.given.set(fn, receiverOf(call));
  }

  /** The arguments of inlined helpers, which the branch may need. */
  get arguments(): ts.Node[] {
    return [...this.given.values()].filter((argument) => argument !== undefined);
  }

  copy(root: ts.Node, fixed: ReadonlyMap<ts.Node, string> = new Map()): string {
    const swaps = new Map(fixed);
    walk(root, (node) => {
      const swap = swaps.has(node) ? undefined : this.swapFor(node, root);
      if (swap !== undefined) swaps.set(node, swap);
      return !swaps.has(node);
    });
    return copyOf(root, swaps);
  }

  private swapFor(node: ts.Node, root: ts.Node): string | undefined {
    if (ts.isPropertyAccessExpression(node) && node.expression.kind === ts.SyntaxKind.ThisKeyword)
      return this.member(node);
    if (node.kind === ts.SyntaxKind.ThisKeyword) return this.self(node);
    if (supportCallee(this.model.flow, node.parent) === 'sessionKey' && isTransport(this.model, node))
      return 'undefined';
    const binding = ts.isIdentifier(node) && isUse(node) ? bindingOf(node) : undefined;
    if (!binding || contains(root, binding.declaration) || this.declared.has(binding)) return undefined;
    if (ts.isParameter(binding.declaration) && this.given.has(binding.declaration)) {
      const argument = this.given.get(binding.declaration);
      if (!argument) return 'undefined';
      return ts.isLeftHandSideExpression(argument) || ts.isCallExpression(node.parent)
        ? this.copy(argument)
        : `(${this.copy(argument)})`;
    }
    return isVisibleAt(binding, this.at) ? undefined : (this.imported(binding) ?? this.refuse(node, binding.name));
  }

  private self(keyword: ts.Node): string | undefined {
    const method = ts.findAncestor(
      keyword,
      (node) => ts.isClassElement(node) || (isFunction(node) && !ts.isArrowFunction(node)),
    );
    const receiver = method && this.given.get(method);
    if (receiver) return this.copy(receiver);
    return method && ts.isClassElement(method) && !contains(method.parent, this.at)
      ? this.refuse(keyword, 'this')
      : undefined;
  }

  private member(access: ts.PropertyAccessExpression): string | undefined {
    const [owner, name] = [this.self(access.expression), access.name.text];
    if (owner === undefined || owner === 'this') return undefined;
    if (name.startsWith('#')) return this.refuse(access, name);
    const type = ts.findAncestor(access, ts.isClassLike);
    const isHidden =
      type &&
      fieldsOf(type).some(
        (each) =>
          nameOf(each) === name &&
          [ts.SyntaxKind.PrivateKeyword, ts.SyntaxKind.ProtectedKeyword].some((kind) => hasModifier(each, kind)),
      );
    return isHidden ? `${owner}[${quoted(this.at, name)}]` : `${owner}.${name}`;
  }

  /** A helper's file may import a name or declare it. The route's file can then import it too. */
  private imported({ declaration, name }: Binding): string | undefined {
    const [here, there] = [pathOf(this.at), pathOf(declaration)];
    const relative = (path: string): string => posix.relative(posix.dirname(here), path).replace(/^(?!\.\.)/, './');
    if (ts.isImportSpecifier(declaration)) {
      const { text } = declaration.parent.parent.parent.moduleSpecifier as ts.StringLiteral;
      const module = supportModuleOf(text);
      const from = module
        ? `support:${module}`
        : text.startsWith('.')
          ? relative(posix.join(posix.dirname(there), text))
          : text;
      return this.draft.import(this.at, (declaration.propertyName ?? declaration.name).text, from);
    }
    const statement = ts.findAncestor(declaration, ts.isStatement)!;
    const existing = importsOf(this.at.getSourceFile()).find(
      ({ from }) => this.model.sources.resolve(here, from) === there,
    );
    if (
      !existing ||
      !ts.isSourceFile(statement.parent) ||
      !ts.isExternalModule(statement.parent) ||
      ts.isImportDeclaration(statement) ||
      ts.isParameter(declaration)
    )
      return undefined;
    if (!hasModifier(statement, ts.SyntaxKind.ExportKeyword))
      this.draft.replaceRange(statement, statement.getStart(), statement.getStart(), 'export ');
    return this.draft.import(this.at, name, existing.from);
  }

  private refuse(node: ts.Node, name: string): never {
    throw new NotConverted(
      node,
      `serving a request needs ${name}, which exists only for a session`,
      'Build the server from the request alone, in a function that the route can call.',
    );
  }
}
