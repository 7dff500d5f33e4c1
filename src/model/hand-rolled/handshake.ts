// What the handshake of a hand-rolled server does, and whether its branch can take another name.
import { mutationsIn } from '../effects.js';
import type { Model } from '../model.js';
import { mutatedBy } from '../places.js';
import { reachOf } from '../reach.js';
import { isTestFile } from '../sources.js';
import {
  calledName,
  enclosingFunction,
  findAll,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
  pathOf,
  unwrap,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { type Branch, codeOf } from './branches.js';
import { type Dispatch, MCP_METHOD, bodyOf } from './servers.js';

export const READY = /^notifications\/initialized$/;

/** The code that only these branches run, without the helpers that every reply goes through. */
export function ownCode(model: Model, dispatch: Dispatch, method: RegExp): ts.Node[] {
  const shared = codeOf(model, bodyOf(dispatch, /\/list$/));
  return [...codeOf(model, bodyOf(dispatch, method))].filter((node) => !shared.has(node));
}

/** The assignments and calls by which some branches change what outlives them. */
export function lastingChanges(model: Model, dispatch: Dispatch, method: RegExp): ts.Node[] {
  const own = new Set(ownCode(model, dispatch, method));
  const reach = new Set([...dispatch.code].filter(isFunction));
  const body = bodyOf(dispatch, method);
  return mutationsIn(model, [...body, ...reachOf(model, body)])
    .filter((mutation) => own.has(mutation.node) && mutatedBy(model, mutation, reach).places.size > 0)
    .map(({ node }) => node);
}

/** Whether the handshake may remember the client, or turn it away. */
export function readsClient(model: Model, dispatch: Dispatch, introducedBy: RegExp): boolean {
  const decides = (node: ts.Node): boolean =>
    ts.isThrowStatement(node) ||
    (ts.isIfStatement(node) && !/^\W*(?:\w+\.)?(?:id|is[A-Z]\w+)\b/.test(node.expression.getText())) ||
    (ts.isIdentifier(node) && node.text === 'clientInfo');
  return (
    ownCode(model, dispatch, introducedBy).some(decides) ||
    [introducedBy, READY].some((method) => lastingChanges(model, dispatch, method).length > 0)
  );
}

/** The newest protocol version that the server names, if it does not know 2025-11-25. */
export function olderVersion({ code }: Dispatch): string | undefined {
  const versions = filesOf(code).flatMap(({ text }) =>
    [...text.matchAll(/['"](202[45]-(?:11-05|03-26|06-18|11-25))['"]/g)].map((match) => match[1]!),
  );
  const newest = versions.sort().at(-1);
  return newest === '2025-11-25' ? undefined : newest;
}

function filesOf(code: Iterable<ts.Node>): ts.SourceFile[] {
  return [
    ...new Set(
      [...code].filter((node) => ts.isStatement(node) || isFunction(node)).map((node) => node.getSourceFile()),
    ),
  ];
}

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
  const files = [...new Set([...filesOf(code), ...literals.map((each) => each.getSourceFile())])];
  if (branches.some((branch) => hasOtherCallers(model, branch, code)) || isCalledByTest(model, files)) return undefined;
  if (files.some(({ text }) => /Content-Length:/i.test(text))) return undefined;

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
      else if (!isLogged(node)) return undefined;
    }
    if (ts.isRegularExpressionLiteral(node) && /initialize/.test(node.text)) return undefined;
    const isMember = (ts.isPropertyAccessExpression(node) || ts.isTypeElement(node)) && nameOf(node) === 'initialize';
    if (isMember && isTable && !isUnrelatedMember(model, node, branches)) return undefined;
  }
  return [...model.flow.files].some((file) => usesConstant(model, file, changed, labels)) ? undefined : [...changed];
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
      !isLogged(use) &&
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

function isLogged(node: ts.Node): boolean {
  const { parent } = outermost(node);
  return ts.isCallExpression(parent) && /^(?:log|debug|info|warn|error|trace)/i.test(calledName(parent) ?? '');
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
    if (!isTestFile(test.fileName) || !/['"`]initialize['"`]|\.initialize\b/.test(test.text)) return false;
    return findAll(test, ts.isStringLiteralLike).some(({ text, parent }) => {
      const isImport =
        ts.isImportDeclaration(parent) ||
        (ts.isCallExpression(parent) && /^(?:require|import)$/.test(parent.expression.getText()));
      const target = isImport && text.startsWith('.') && (model.sources.resolve(test.fileName, text) ?? 'built');
      return target && (paths.has(target) || target === 'built' || !isTestFile(target));
    });
  });
}
