// Code that acts on which sessions there are, as an idle shutdown does. No 2026 client is ever in their tables.
import type { LibraryCall } from '../../analysis/effects/summary.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { continuation } from '../../analysis/syntax/control.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  findAll,
  findOwn,
  isAccess,
  isAssignment,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
  receiverOf,
  rootOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { isSdk, supportCallee } from '../sdk.js';
import { anyHandlersOf } from '../servers/servers.js';
import { isSessionId, isTransport, isTransportTable } from '../state/sessions.js';
import { isInert } from './closing.js';
import { isLog, isOnlyLogged } from './quiet.js';
import { isServing } from './routes.js';
import { isForMessages } from './session-parts.js';
import { isVouchedFor } from './stops.js';

const WHOLE = /^(?:size|length|keys|values|entries|forEach|map|flatMap|filter|reduce|some|every|find|slice|at|0)$/;
const REPLIES = /^(?:json|send|end|status|sendStatus|code|text|writeHead|setHeader)$/;

/** The reads of these tables, other than by key, that do more than log, reply over HTTP or tend the sessions. */
export function watchersOf(model: Model, tables: readonly ts.Node[]): ts.Node[] {
  if (tables.length === 0) return [];
  const { flow } = model;
  const variables = tables.filter((each) => isTransport(model, each));
  const containers = new Set(
    tables
      .flatMap((each) => (variables.includes(each) ? [] : flow.values(each)))
      .filter(({ kind }) => /^(?:object|array|external)$/.test(kind)),
  );
  const isTable = (node: ts.Node): boolean => flow.values(node).some((each) => containers.has(each));
  const slots = variables.flatMap((each) => declarationsOf(model, each));
  const names = variables.map((each) => nameOf(each) ?? each.getText());
  const isWatch = (node: ts.Node): boolean => {
    if (!ts.isIdentifier(node) && !isAccess(node) && !ts.isCallExpression(node)) return false;
    if (containers.size > 0 && isReadWhole(model, node) && isTable(node)) return true;
    // One variable may stand for the table, and a test of it for a count.
    return (
      slots.length > 0 &&
      isTested(node) &&
      names.includes(nameOf(node) ?? node.getText()) &&
      declarationsOf(model, node).some((each) => slots.includes(each)) &&
      !isServing(model, enclosingFunction(node) ?? node)
    );
  };
  return [...flow.files]
    .flatMap((file) => findAll(file, isWatch))
    .filter((node) => !isVouchedFor(node) && !isForMessages(model, node) && !new Uses(model, isTable).isHarmless(node))
    .map((node) => outermost(node).parent);
}

function isReadWhole(model: Model, table: ts.Node): boolean {
  const node = outermost(table);
  const { parent } = node;
  if (ts.isCallExpression(parent))
    return parent.arguments[0] === node && /^(?:keys|values|entries|from)$/.test(calledName(parent) ?? '');
  if (ts.isForOfStatement(parent) || ts.isForInStatement(parent) || ts.isSpreadElement(parent)) return true;
  if (ts.isVariableDeclaration(parent)) return parent.initializer === node && !ts.isIdentifier(parent.name);
  if (!isAccess(parent) || parent.expression !== node) return false;
  const name = nameOf(parent) ?? '';
  const seeksId = (): boolean => findAll(parent.parent, (each) => isSessionId(model, each)).length > 0;
  return WHOLE.test(name) && !(name === 'find' && seeksId());
}

function isTested(expression: ts.Node): boolean {
  const { parent } = outermost(expression);
  return (
    ts.isIfStatement(parent) ||
    ts.isPrefixUnaryExpression(parent) ||
    ts.isConditionalExpression(parent) ||
    (ts.isBinaryExpression(parent) && !isAssignment(parent))
  );
}

/** Follows what is read off a table to all that it decides. */
class Uses {
  private readonly seen = new Set<ts.Node>();

  constructor(
    private readonly model: Model,
    private readonly isTable: (node: ts.Node) => boolean,
  ) {}

  isHarmless(node: ts.Node): boolean {
    const { model } = this;
    if (this.seen.has(node) || isOnlyLogged(model, node)) return true;
    this.seen.add(node);
    const { parent } = node;
    if (isFunction(parent)) return this.isHarmlessResult(parent);
    if (ts.isReturnStatement(parent)) return this.isHarmlessResult(enclosingFunction(parent)!);
    if (ts.isVariableDeclaration(parent))
      return findAll(parent.name, ts.isIdentifier).every((each) => this.keeps(each));
    if (ts.isStatement(parent)) return this.onlyTends(parent);
    if (ts.isClassElement(parent)) return false;
    const isWork = isInvocation(parent) || ts.isConditionalExpression(parent) || ts.isBinaryExpression(parent);
    return (!isWork || this.onlyTends(parent)) && (this.isReply(parent) || this.isHarmless(parent));
  }

  /** Whether a variable that takes such a value is put to harmless uses only. */
  private keeps(target: ts.Node): boolean {
    if (this.isTable(target)) return true;
    const binding = bindingOf(rootOf(target));
    if (!binding) return ts.isBindingElement(target.parent);
    return (
      !ts.isParameter(binding.declaration) &&
      enclosingFunction(binding.declaration.name!) !== undefined &&
      binding.references.every((each) => this.isHarmless(each))
    );
  }

  private isHarmlessResult(fn: FunctionNode): boolean {
    const { model } = this;
    if (anyHandlersOf(model).some(({ functions }) => functions.includes(fn))) return false;
    const isRead = (node: ts.Node): boolean => isAccess(node) && nameOf(node) === nameOf(fn);
    const holder = outermost(fn).parent;
    const uses = ts.isGetAccessor(fn)
      ? [...model.flow.files]
          .flatMap((file) => findAll(file, isRead))
          .filter((each) => declarationsOf(model, each).includes(fn))
      : ts.isCallExpression(holder) &&
          /^(?:map|flatMap|filter|reduce|some|every|find|then)$/.test(calledName(holder) ?? '')
        ? [holder]
        : model.flow.callersOf(fn);
    // A helper's own work is judged where it stands.
    return uses.every((each) => ts.isExpressionStatement(outermost(each).parent) || this.isHarmless(each));
  }

  /** Whether code that runs, or not, by the sessions has no effect but on them, on logs and on an HTTP reply. */
  private onlyTends(code: ts.Node): boolean {
    const { model } = this;
    if (isLog(model, code)) return true;
    const exits = ts.isStatement(code)
      ? findOwn(code, (each) => ts.isReturnStatement(each) || ts.isThrowStatement(each))
      : [];
    const decided = exits.length > 0 && enclosingFunction(code) ? [code, ...continuation(code)] : [code];
    const { calls, mutations, scope } = effectsOf(model).summaryOf(decided, 'now');
    const tends = (call: LibraryCall): boolean =>
      isInert(model, call) || this.isReply(call.node) || this.isToSession(call.node);
    const isKept = ({ node, target, kind }: (typeof mutations)[number]): boolean => {
      const declaration = bindingOf(rootOf(target))?.declaration;
      const isInside = declaration && (scope.has(declaration) || decided.some((each) => contains(each, declaration)));
      const owner = isAccess(target) ? target.expression : target;
      return (
        Boolean(isInside) ||
        kind === 'removes' ||
        this.isReply(node) ||
        this.isToSession(node) ||
        isTransport(model, target) ||
        this.isTable(owner) ||
        isTransportTable(model, owner) ||
        this.keeps(target)
      );
    };
    return (
      calls.every(tends) &&
      mutations.every(isKept) &&
      exits.every((each) => ts.isReturnStatement(each) && this.isHarmlessResult(enclosingFunction(each)!))
    );
  }

  private isReply(node: ts.Node): boolean {
    if (!ts.isCallExpression(node) || !REPLIES.test(calledName(node) ?? '')) return false;
    return /^(?:_?res|response|reply|c|ctx|Response)\./.test(node.getText());
  }

  /** A call to a session's server or transport. */
  private isToSession(node: ts.Node): boolean {
    const { flow } = this.model;
    return isInvocation(node) && (isSdk(flow, receiverOf(node), /Server/) || supportCallee(flow, node) !== undefined);
  }
}
