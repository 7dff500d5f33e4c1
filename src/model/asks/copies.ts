// Whether a later round could be given a copy of a value, and do with it just what the first did with the value.
import { accessorsAt } from '../../analysis/effects/bodies.js';
import type { Summary } from '../../analysis/effects/summary.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import type { External } from '../../analysis/flow/values.js';
import { type Call, argumentsIn, calleeOf, isCall } from '../../analysis/library/call-row.js';
import { builtInRow } from '../../analysis/library/library.js';
import { bindingOf, declaredBindings } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  enclosingFunction,
  findOwn,
  isAccess,
  isAssignment,
  nameOf,
  outermostAwait,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Changes } from './changes.js';
import type { Hazards } from './hazards.js';
import { isStatus } from './hidden.js';
import { isIterator } from './implicit.js';
import { isNullTested } from './narrowing.js';
import { waitFor } from './promises.js';

const CHOICE = /^(?:\?\?|\|\||&&|,)$/;
/** The built-in objects that `remember` copies whole. */
const COPYABLE = /^(?:Date|URL|Map|Set|Array|Buffer\.\w+|Object\.\w+|Promise\.all\w*|fetch)$/;
/** The copy of a file's `Stats` or `Dirent` has the answers to these. */
const FILE_KIND = /^is(?:File|Directory|SymbolicLink|BlockDevice|CharacterDevice|FIFO|Socket)$/;
/** These tell one object from its copy. */
const BY_IDENTITY = /^(?:includes|indexOf|lastIndexOf|has|get|delete|is)$/;

const MAX_HOLDERS = 4;

type Holder = ts.VariableDeclaration | ts.ParameterDeclaration;

export interface Setting {
  effects: Effects;
  changes: Changes;
  hazards: Hazards;
  /** Of the whole handler. */
  call: Summary;
  /** Whether an ask may come between a step and this use of its value. */
  isLate(use: ts.Node): boolean;
  /** Whether a loop neither asks nor changes shared state, so that it could as well go over a list made at its start. */
  isQuiet(loop: ts.ForOfStatement): boolean;
  /** The parameters and lists through which the value has come to this use. */
  followed?: Holder[];
  /** Whether a node is part of what an ask sends. */
  isSent(node: ts.Node): boolean;
}

/** `stored` are the objects that the step itself puts into shared state. */
export function canCopy(setting: Setting, step: ts.Node, stored: ReadonlySet<ts.Node>): boolean {
  const { effects } = setting;
  const { parent } = outermostAwait(step);
  if (givesIterator(effects, step) && !(ts.isForOfStatement(parent) && setting.isQuiet(parent))) return false;
  if (setting.hazards.setOffBy(step).length > 0 && !isSurelyPrimitive(effects, step)) return false;
  if (isPrimitive(setting, step)) return true;
  const { made, places, given, unknowns } = effects.summaryOf(step).originOf(step, ['**']);
  if (unknowns.length > 0 || ![...made.keys()].every((site) => isPlain(effects, site, step))) return false;
  if (findOwn(step, ts.isExpression).some((part) => isHeldIn(step, part) && setting.hazards.setOffBy(part).length > 0))
    return false;
  if (hasOwnMethods(setting, step, [...made.keys()])) return false;
  const isOwn = places.size + given.size === 0 && ![...made.keys()].some((site) => stored.has(site));
  const isLive = effects.flow
    .values(step)
    .some(
      (each) => each.kind === 'function' || (each.kind === 'external' && (each.module === 'sdk' || isOpaque(each))),
    );
  return isOwn || (!isLive && isOnlyRead(setting, step));
}

/** A built-in object that keeps its state out of sight, as `URLSearchParams` does. */
function isOpaque({ module, path, site }: External): boolean {
  const [, name] = /^(\w+)\(\)$/.exec(path) ?? [];
  const isMade = module === 'global' && name !== undefined && site !== undefined && ts.isNewExpression(site);
  return isMade && !COPYABLE.test(name) && !/(?:Array|Error|RegExp|Promise)$/.test(name);
}

/** Whether the value of a part is that of the whole, or lies in it as it is. */
function isHeldIn(whole: ts.Node, part: ts.Node): boolean {
  const { parent } = part;
  const holds =
    ts.isArrayLiteralExpression(parent) ||
    ts.isObjectLiteralExpression(parent) ||
    ts.isPropertyAssignment(parent) ||
    ts.isShorthandPropertyAssignment(parent) ||
    ts.isSpreadAssignment(parent) ||
    ts.isConditionalExpression(parent) ||
    (ts.isBinaryExpression(parent) && CHOICE.test(parent.operatorToken.getText())) ||
    unwrap(parent) !== parent;
  return part === whole || (holds && isHeldIn(whole, parent));
}

export function givesIterator(effects: Effects, step: ts.Node): boolean {
  return ts.isCallExpression(step) && !isSurelyPrimitive(effects, step) && isIterator(effects, step);
}

function isSurelyPrimitive(effects: Effects, node: ts.Node): boolean {
  const inner = unwrap(node);
  if (ts.isTemplateExpression(inner) || (isAccess(inner) && /^(?:length|size)$/.test(nameOf(inner) ?? ''))) return true;
  if (isStatus(effects.flow, inner) && nameOf(inner) !== 'status') return true;
  const callee = isCall(inner) ? effects.callAt(inner) : undefined;
  return callee?.functions.length === 0 && callee.row?.returns === 'primitive';
}

function isPrimitive({ effects, call }: Setting, node: ts.Node): boolean {
  if (isSurelyPrimitive(effects, node)) return true;
  const origin = call.originOf(node);
  if (origin.made.size + origin.places.size + origin.given.size + origin.unknowns.length === 0) return true;
  const { values, unknowns } = effects.flow.trace(node);
  return (
    values.length > 0 && unknowns.length === 0 && values.every(({ kind }) => kind === 'primitive' || kind === 'string')
  );
}

function isPlain(effects: Effects, site: ts.Node, step: ts.Node): boolean {
  if (ts.isArrayLiteralExpression(site)) return true;
  if (ts.isObjectLiteralExpression(site)) return !site.properties.some(ts.isFunctionLike);
  const row = isCall(site) ? effects.callAt(site).row : undefined;
  if (!row) return false;
  if (givesIterator(effects, site)) return site === step || isCall(site.parent) || ts.isSpreadElement(site.parent);
  if (row.isLazy) return waitFor(step) !== undefined;
  if (/^(?:data|copy|results)$/.test(row.returns)) return true;
  const { values } = effects.flow.traceCallees(site as ts.CallExpression);
  return values.every(
    (each) =>
      each.kind === 'external' && (each.module === 'builtin' || (each.module === 'global' && COPYABLE.test(each.path))),
  );
}

/** What a library loads is not plain data if the handler calls the library's methods on it, as in `user.save()`. */
function hasOwnMethods({ effects, call }: Setting, step: ts.Node, made: ts.Node[]): boolean {
  const loaded = made.filter((site) => {
    const row = isCall(site) ? effects.callAt(site).row : undefined;
    return row && row.outside !== 'none' && (row.isLazy || row.returns === 'data');
  });
  if (loaded.length === 0) return false;
  const { scope } = effects.summaryOf(step);
  return [...call.scope.parts]
    .flatMap((part) => findOwn(part, ts.isCallExpression))
    .some((use) => {
      const receiver = receiverOf(use);
      if (FILE_KIND.test(calledName(use) ?? '')) return false;
      if (!receiver || builtInRow(calledName(use)) || scope.has(use) || !effects.callAt(use).row) return false;
      const origin = call.originOf(receiver);
      return loaded.some((site) => origin.keys.has(site));
    });
}

/** A copy of a shared object will do if only data is read from it, and none that may change while the call waits. */
function isOnlyRead(setting: Setting, node: ts.Node): boolean {
  const { effects, changes, isLate } = setting;
  const outer = outermostAwait(node);
  const { parent } = outer;
  if (isNullTested(outer) || ts.isTypeOfExpression(parent) || isPrimitive(setting, node)) return true;
  if (setting.hazards.setOffBy(node).length > 0) return false;
  if (ts.isVariableDeclaration(parent)) return isHeldForReading(setting, parent, node);
  if (isAccess(parent) && parent.expression === outer) {
    const call = parent.parent;
    if (isCall(call) && calleeOf(call) === parent)
      return builtInRow(nameOf(parent)) !== undefined && isReadBy(setting, call, node);
    if (accessorsAt(effects, parent).length > 0) return false;
    const isSet = effects.mutationAt(call)?.target === parent;
    return !isSet && !(isLate(node) && changes.mayChange(node, nameOf(parent))) && isOnlyRead(setting, parent);
  }
  if (ts.isConditionalExpression(parent)) return isOnlyRead(setting, parent);
  if (ts.isBinaryExpression(parent) && CHOICE.test(parent.operatorToken.getText())) return isOnlyRead(setting, parent);
  if (ts.isBinaryExpression(parent) && /^[!=]==?$/.test(parent.operatorToken.getText()))
    return isPrimitive(setting, parent.left === outer ? parent.right : parent.left);
  if (isCall(parent) && argumentsIn(parent).includes(outer as ts.Expression) && !setting.isSent(outer)) {
    const holders = holdersAt(effects, parent, outer as ts.Expression);
    if (holders) return holders.every((each) => isKeptForReading(setting, each, node));
    return isReadBy(setting, parent, node) && !BY_IDENTITY.test(nameOf(calleeOf(parent)) ?? '');
  }

  if (isLate(node) && changes.mayChangeInside(node)) return false;
  if (ts.isForOfStatement(parent) && ts.isVariableDeclarationList(parent.initializer))
    return (
      (setting.isQuiet(parent) || !changes.mayChange(node, undefined)) &&
      isHeldForReading(setting, parent.initializer.declarations[0]!, node)
    );
  const isComputed =
    ts.isBinaryExpression(parent) && (!isAssignment(parent) || /^[-+*/]=$/.test(parent.operatorToken.getText()));
  const isKey = ts.isElementAccessExpression(parent);
  return (
    isComputed || isKey || ts.isTemplateSpan(parent) || ts.isPrefixUnaryExpression(parent) || setting.isSent(outer)
  );
}

/** The parameters that an argument becomes, or the list of its own function onto which it is pushed. */
function holdersAt(effects: Effects, call: Call, argument: ts.Expression): Holder[] | undefined {
  if (!ts.isCallExpression(call) || call.arguments.some(ts.isSpreadElement)) return undefined;
  const { functions, row } = effects.callAt(call);
  if (calledName(call) === 'push' && functions.length === 0) {
    const list = bindingOf(receiverOf(call) ?? call)?.declaration;
    const isLocal = list && ts.isVariableDeclaration(list) && enclosingFunction(list) === enclosingFunction(call);
    return isLocal && list.initializer?.getText() === '[]' && list.parent.flags & ts.NodeFlags.Const
      ? [list]
      : undefined;
  }
  const isPlain = (fn: FunctionNode): boolean =>
    !/\barguments\b/.test(fn.getText()) &&
    fn.parameters.every((each) => !each.dotDotDotToken && nameOf(each) !== 'this');
  const isDirect = !row && functions.length > 0 && !/^(?:call|apply)$/.test(calledName(call) ?? '');
  return isDirect && functions.every((fn) => isPlain(fn) && effects.bindsOf(fn).length === 0)
    ? functions.flatMap(({ parameters }) => parameters[call.arguments.indexOf(argument)] ?? [])
    : undefined;
}

function isKeptForReading(setting: Setting, holder: Holder, value: ts.Node): boolean {
  // When its holder reads it is not known, so it must never change.
  if (setting.changes.mayChangeInside(value)) return false;
  if (setting.followed?.includes(holder)) return true;
  const inner = { ...setting, followed: [...(setting.followed ?? []), holder], isLate: (): boolean => false };
  const isAddedTo = ({ parent }: ts.Node): boolean =>
    !ts.isParameter(holder) && isAccess(parent) && nameOf(parent) === 'push';
  return (
    inner.followed.length <= MAX_HOLDERS &&
    declaredBindings(holder).every(({ references }) =>
      references.every((use) => isAddedTo(use) || isOnlyRead(inner, use)),
    )
  );
}

function isHeldForReading(setting: Setting, declaration: ts.VariableDeclaration, value: ts.Node): boolean {
  if (!ts.isIdentifier(declaration.name) && setting.isLate(value) && setting.changes.mayChangeInside(value))
    return false;
  return declaredBindings(declaration).every(({ references }) => references.every((use) => isOnlyRead(setting, use)));
}

/** A library function that neither changes nor keeps its operands, and gives back none of their objects. */
function isReadBy(setting: Setting, call: Call, operand: ts.Node): boolean {
  const { functions, row, unknown } = setting.effects.callAt(call);
  if (functions.length > 0 || !row || unknown || row.changes.length + row.keeps.length > 0) return false;
  if (setting.isLate(operand) && setting.changes.mayChangeInside(operand)) return false;
  const callback = argumentsIn(call).find((each) => setting.effects.flow.functions(each).length > 0);
  if (callback) {
    const readsItems =
      row.gives === 'item' &&
      ts.isArrowFunction(callback) &&
      callback.parameters
        .flatMap(declaredBindings)
        .every(({ references }) => references.every((use) => isOnlyRead(setting, use)));
    return readsItems && (row.returns === 'primitive' || row.returns === 'results' || isOnlyRead(setting, call));
  }
  return row.returns === 'primitive' || row.returns === 'data';
}
