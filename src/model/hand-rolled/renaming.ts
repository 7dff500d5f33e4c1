// Whether the `initialize` branch of a hand-rolled server can take another name, and where that name is written.
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { supportModuleOf } from '../../analysis/sources.js';
import {
  enclosingFunction,
  findAll,
  isFunction,
  isInvocation,
  nameOf,
  pathOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Branch } from './branches.js';
import { filesOf } from './handshake.js';
import { type Dispatch, MCP_METHOD, callsByName, methodBranches } from './servers.js';

/**
 * The literals and keys to change so that the `initialize` branch has another name. Undefined if something would
 * still use the old one: a test that calls the dispatcher, another transport, or a mention that is not understood.
 */
export function namesToChange(model: Model, entries: Dispatch[]): ts.Node[] | undefined {
  const code = new Set(entries.flatMap((entry) => [...entry.code]));
  const branches = [...new Set(entries.flatMap((entry) => entry.branches))].filter(({ name }) => name === 'initialize');
  const labels = new Set(branches.map(({ label }) => label));
  const literals = branches.map(({ label, node }) =>
    label === (node as ts.NamedDeclaration).name ? label : literalOf(model, label),
  );
  const files = withImports(model, [...filesOf(code), ...literals.map((each) => each.getSourceFile())]);
  if (
    branches.some((branch) => hasOtherCallers(model, branch, code) || callsByName(model, branch).length > 0) ||
    isCalledByTest(model, files)
  )
    return undefined;
  // Another framing is passed on unread, and the SDK's types have no such method.
  if (files.some(({ text }) => /Content-Length:\s*(?:\\|\(|\$\{|['"`/])|@modelcontextprotocol\//i.test(text)))
    return undefined;
  const outside = methodBranches(model).filter((branch) => branch.name === 'initialize' && !branches.includes(branch));
  if (outside.some(({ label }) => literals.includes(literalOf(model, label)))) return undefined;

  const changed = new Set<ts.Node>(literals);
  const isTable = branches.some(({ subject }) => !subject);
  for (const node of files.flatMap((file) => findAll(file, () => true))) {
    if (ts.isStringLiteralLike(node) && node.text === 'initialize' && !changed.has(node)) {
      if (isListedWithMethods(node) && ts.isLiteralTypeNode(node.parent)) changed.add(node);
      else if (
        isListedWithMethods(node) &&
        /enum$/i.test((node.parent.parent as ts.CallExpression).expression?.getText() ?? '')
      )
        changed.add(node);
      else if (!effectsOf(model).isLogged(node)) return undefined;
    }
    if (ts.isRegularExpressionLiteral(node) && /initialize/.test(node.text)) return undefined;
    const isMember = (ts.isPropertyAccessExpression(node) || ts.isTypeElement(node)) && nameOf(node) === 'initialize';
    if (isMember && isTable && !isUnrelatedMember(model, node, branches)) return undefined;
  }
  const isTyped = [...changed].some(({ parent }) => ts.isLiteralTypeNode(parent));
  const isShared = (file: ts.SourceFile): boolean =>
    usesConstant(model, file, changed, labels) ||
    (isTyped && !files.includes(file) && /['"]initialize['"]/.test(file.text));
  return [...model.flow.files].some(isShared) ? undefined : [...changed];
}

/** Types, schemas and constants lie in files that no call leads to. */
function withImports(model: Model, start: ts.SourceFile[]): ts.SourceFile[] {
  const files = new Set(start);
  for (const file of files) {
    for (const { fileName } of ts.preProcessFile(file.text, true, true).importedFiles) {
      const path = supportModuleOf(fileName) ? undefined : model.sources.resolve(file.fileName, fileName);
      const imported = path && model.sources.file(model.tree, path);
      if (imported) files.add(imported);
    }
  }
  return [...files];
}

function literalOf(model: Model, label: ts.Node): ts.Node {
  const [value] = model.flow.values(label);
  return value?.kind === 'string' ? value.node : label;
}

/** Whether the name goes out in a message, as where a client shares the constant. */
function usesConstant(model: Model, file: ts.SourceFile, literals: Set<ts.Node>, labels: Set<ts.Node>): boolean {
  const sent = findAll(file, (node) => ts.isPropertyAssignment(node) || isInvocation(node)).flatMap((node) =>
    ts.isPropertyAssignment(node)
      ? nameOf(node) === 'method'
        ? [node.initializer]
        : []
      : [...((node as ts.CallExpression).arguments ?? [])],
  );
  return sent.some(
    (use) =>
      !labels.has(use) &&
      !effectsOf(model).isLogged(use) &&
      model.flow.values(use).some((value) => value.kind === 'string' && literals.has(value.node)) &&
      !ts.isParameter(use.parent) &&
      /^[A-Z]/.test(use.getText()),
  );
}

function isListedWithMethods(literal: ts.Node): boolean {
  const list = ts.isLiteralTypeNode(literal.parent) ? ts.findAncestor(literal, ts.isStatement)! : literal.parent;
  return (
    nameOf(literal.parent.parent) === 'method' ||
    findAll(list, ts.isStringLiteralLike).some(({ text }) => text.includes('/') && MCP_METHOD.test(text))
  );
}

function isUnrelatedMember(model: Model, node: ts.Node, branches: Branch[]): boolean {
  if (!ts.isPropertyAccessExpression(node)) return false;
  const tables = branches.map((branch) => branch.node.parent);
  return !model.flow.values(unwrap(node.expression)).some((value) => 'node' in value && tables.includes(value.node));
}

function hasOtherCallers(model: Model, { node, body, subject }: Branch, code: Set<ts.Node>): boolean {
  const chain = new Set(subject ? [enclosingFunction(node)] : body.filter(isFunction));
  for (const fn of chain) {
    for (const call of fn && code.has(fn) ? model.flow.callersOf(fn) : []) {
      if (!code.has(call)) return true;
      chain.add(enclosingFunction(call));
    }
  }
  return false;
}

function isCalledByTest(model: Model, files: ts.SourceFile[]): boolean {
  const paths = new Set(files.map(pathOf));
  return model.files.some((test) => {
    if (!model.sources.isTest(test.fileName) || !/['"`]initialize['"`]|\.initialize\b/.test(test.text)) return false;
    return findAll(test, ts.isStringLiteralLike).some(({ text, parent }) => {
      const isImport =
        ts.isImportDeclaration(parent) ||
        (ts.isCallExpression(parent) && /^(?:require|import)$/.test(parent.expression.getText()));
      const target = isImport && text.startsWith('.') && (model.sources.resolve(test.fileName, text) ?? 'built');
      return target && (paths.has(target) || target === 'built' || !model.sources.isTest(target));
    });
  });
}
