// Chooses the expression that `once` or `remember` goes around, so that a hazard runs in one round only.
import type { Summary } from '../../analysis/effects/summary.js';
import { argumentsIn, calleeOf, isCall, operandsOf, preparationOf } from '../../analysis/library/call-row.js';
import {
  contains,
  findOwn,
  hasModifier,
  isAccess,
  isAssignment,
  isAwait,
  isFunction,
  nameOf,
  outermost,
  outermostAwait,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Setting, canCopy, givesIterator } from './copies.js';
import type { Hazard } from './hazards.js';
import { takesTimeOnly } from './hidden.js';
import { guards, narrowedUses, narrowsLater } from './narrowing.js';
import { chainEnd, isDiscarded, waitFor } from './promises.js';

export interface Step {
  node: ts.Node;
  /** Whether later rounds need its value. */
  keepsValue: boolean;
  /** Whether only the call is kept to one run, while its arguments are worked out in each round. */
  isCallOnly: boolean;
  /** Whether the call makes a library's date in each round, from the time of the first. */
  isTimeOnly?: boolean;
  /** An iterator cannot be copied, so a list of its items stands for it. */
  isListed?: boolean;
  /** A promise that nobody waits for must not hold up the pause. */
  isFloating: boolean;
  /** Whether its value comes from a file or a service, and so has no known size. */
  mayBeLarge: boolean;
  hazards: Hazard[];
}

/** Why an expression cannot be a step. */
export type Obstacle = 'tangled' | 'live-value' | 'shared-object' | 'narrowed' | 'not-awaited';

export interface Surroundings extends Setting {
  /** The asks in this function, and the calls that lead to one. */
  links: ts.Node[];
}

/** The smallest expression around a hazard whose value can be carried, or else what is wrong with the first. */
export function stepAround(around: Surroundings, source: ts.Node): Step | Obstacle {
  let obstacle: Obstacle | undefined;
  for (
    let node: ts.Node = source;
    !ts.isStatement(node) && !isFunction(node) && !isDeclaration(node);
    node = node.parent
  ) {
    if (!mayBeWrapped(node)) continue;
    const step = stepAt(around, node);
    if (typeof step !== 'string') return narrowest(around, step);
    obstacle ??= step;
    if (step === 'tangled') break;
  }
  if (takesTimeOnly(around.effects.flow, source)) {
    const hazards = around.hazards.at(source);
    const step = { node: source, keepsValue: true, isCallOnly: true, isFloating: false, mayBeLarge: false, hazards };
    if (hazards.every(({ kind }) => kind === 'varies')) return { ...step, isTimeOnly: true };
  }
  const isRead = ts.isIdentifier(source) || isAccess(source);
  return obstacle && obstacle !== 'tangled' ? obstacle : isRead ? 'shared-object' : 'tangled';
}

function isDeclaration(node: ts.Node): boolean {
  return ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isBindingElement(node) || ts.isClassElement(node);
}

function mayBeWrapped(node: ts.Node): boolean {
  if (!ts.isExpression(node) || unwrap(node) !== node || isAwait(node) || ts.isSpreadElement(node)) return false;
  const outer = outermost(node);
  const { parent } = outer;
  const isTarget = (isAssignment(parent) && parent.left === outer) || ts.isDeleteExpression(parent);
  const isMidChain =
    isAccess(parent) && parent.expression === outer && ts.isOptionalChain(node) && !parent.questionDotToken;
  return !isTarget && !isMidChain && !(isCall(parent) && calleeOf(parent) === outer) && chainEnd(node) === outer;
}

/** `notes.length` is less to carry than `notes`. */
function narrowest(around: Surroundings, step: Step): Step {
  const { parent } = outermostAwait(step.node);
  if (!isAccess(parent) || parent.expression !== outermostAwait(step.node) || step.isCallOnly) return step;
  const node = isCall(parent.parent) && calleeOf(parent.parent) === parent ? parent.parent : parent;
  const wider = mayBeWrapped(node) ? stepAt(around, node) : 'tangled';
  return typeof wider === 'string' || wider.isCallOnly ? step : narrowest(around, wider);
}

function stepAt(around: Surroundings, node: ts.Node): Step | Obstacle {
  const { effects, links } = around;
  const summary = effects.summaryOf(node);
  const tangles = [
    ...links.filter((link) => contains(node, link)),
    ...findOwn(node, ts.isYieldExpression),
    ...localChanges(around, summary),
    ...around.hazards.movesOwnPatterns(summary),
  ];
  const narrowed = narrowedUses(node);
  const args = ts.isCallExpression(node) && !ts.isOptionalChain(node) ? node.arguments : [];
  const isInArguments = (each: ts.Node): boolean =>
    args.some((argument) => findOwn(argument, (part) => part === each).length > 0 && !isFunction(argument));
  if (!tangles.every(isInArguments)) return 'tangled';
  if (
    !narrowed.every(isInArguments) ||
    narrowsLater(node) ||
    (isCall(node) && effects.callAt(node).functions.some(guards))
  )
    return 'narrowed';

  const isCallOnly = tangles.length + narrowed.length > 0;
  const hazards = around.hazards
    .within([node])
    .filter((each) => !isCallOnly || !isInArguments(each.chain[0] ?? each.node));
  if (hazards.some(({ kind }) => kind === 'unknown' || kind === 'locks')) return 'tangled';
  const values = hazards
    .filter(({ kind }) => kind === 'stores' || kind === 'defers')
    .flatMap((each) => storedBy(each.node));
  const stored = new Set(around.call.originOf(values, ['**']).made.keys());
  const isOwnObject = (site: ts.Node): boolean => !summary.scope.has(site) || (isCallOnly && isInArguments(site));
  const isShared = [...stored].some((site) => isOwnObject(site) && !ts.isCallExpression(site));
  // What only moves within shared state is the same object in each round.
  const isFromOutside = (value: ts.Node): boolean => {
    const { made, given, unknowns } = around.call.originOf(value, ['**']);
    const isOfCall = given.size + unknowns.length > 0 || [...made.keys()].some(isOwnObject);
    return isOfCall && summary.originOf(value, ['**']).places.size > 0;
  };
  if (
    isShared ||
    values.some((each) => !isFunction(each) && isFromOutside(each) && around.changes.mayChangeInside(each))
  )
    return 'shared-object';

  const keepsValue = !isDiscarded(node);
  const mayNeverSettle = isCall(node) && !waitFor(node) && waits(summary);
  if (mayNeverSettle && (keepsValue || isCallOnly)) return 'not-awaited';
  if (keepsValue && !canCopy(around, node, stored))
    return summary.originOf(node).places.size > 0 ? 'shared-object' : 'live-value';
  const loads = summary.calls.some(
    ({ node: call, row }) =>
      /^(?:reads|writes)$/.test(row.outside) &&
      row.returns !== 'primitive' &&
      !/(?:xists|access)(?:Sync)?$/.test(calleeOf(call).getText()),
  );
  const mayBeLarge = keepsValue && loads && !/^(?:length|size|ok|status)$/.test((isAccess(node) && nameOf(node)) || '');
  const isListed = keepsValue && givesIterator(effects, node);
  if (isListed && isCallOnly) return 'live-value';
  return { node, keepsValue, isCallOnly, isListed, isFloating: mayNeverSettle, mayBeLarge, hazards };
}

/** The changes to the call's own variables and objects, which each round must make for itself. */
function localChanges({ call, effects }: Surroundings, summary: Summary): ts.Node[] {
  return summary.mutations
    .filter((mutation) => {
      const { node } = mutation;
      const preparation =
        isCall(node) && effects.callAt(node).row?.dependsOn === 'sql' ? preparationOf(node) : undefined;
      // A statement keeps nothing. Its database does, which matters if that is in the memory of this call.
      if (preparation) return [...call.originOf(operandsOf(preparation, ['this'])).made.keys()].some(isInMemory);
      const [inStep, inCall] = [summary.changedBy(mutation), call.changedBy(mutation)];
      const isOutsideStep = inStep.places.size + inStep.given.size > 0;
      const isMadeOutside = [...inCall.made.keys()].some((site) => !summary.scope.has(site));
      return (
        call.scope.has(mutation.node) &&
        isOutsideStep &&
        (inCall.places.size === 0 || isMadeOutside || inCall.given.size > 0)
      );
    })
    .map(({ node, chain }) => chain[0] ?? node);
}

function isInMemory(database: ts.Node): boolean {
  return isCall(database) && /^$|^['"`]{2}$|:memory:/.test(argumentsIn(database)[0]?.getText() ?? '');
}

function storedBy(node: ts.Node): readonly ts.Node[] {
  return isAssignment(node) ? [node.right] : isCall(node) ? argumentsIn(node) : [];
}

function waits({ functions, calls }: Summary): boolean {
  const makesPromise = calls.some(({ node }) => ts.isNewExpression(node) && node.expression.getText() === 'Promise');
  return makesPromise || [...functions].some((fn) => fn.asteriskToken || hasModifier(fn, ts.SyntaxKind.AsyncKeyword));
}
