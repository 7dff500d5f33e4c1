// Whether a value would come out the same if the set-up ran again for the same caller.
import { isCounting } from '../../analysis/effects/calls.js';
import { ownerOf } from '../../analysis/effects/scope.js';
import { DEEP, type Origin, type Path, type Place } from '../../analysis/effects/trace.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { indexOf } from '../../analysis/syntax/file-index.js';
import { calleeOf, isCall } from '../../analysis/library/call-row.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { isAccess, nameOf, rootOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf, isOurs } from '../effects.js';
import type { Model } from '../model.js';
import { isRunOnce, sessionCodeOf, startsOf } from './session-code.js';
import { isSessionId, isTransportTable } from './sessions.js';

/** The code that makes a session's value differ from the next session's, if any does. */
export function causeOfUniqueness(model: Model, place: Place, path: Path): ts.Node | undefined {
  const { scope, whole, setUp } = sessionCodeOf(model);
  const effects = effectsOf(model);
  const counted = model.memo(causeOfUniqueness, () =>
    setUp.mutations.filter(({ node, kind }) => isCounted(node, kind)),
  );
  const isId = (node: ts.Node): boolean => isSessionId(model, node);
  for (const [start, rest] of startsOf(model, place, path)) {
    const sources = effects.sourcesOf(start, scope, rest, isId);
    const filled = [...sources.through].flatMap((node) => setByMiddleware(model, node, sources));
    for (const each of [sources, ...filled.map((value) => effects.sourcesOf(value, scope, [DEEP], isId))]) {
      const cause =
        [...each.through].find(isId) ??
        uniqueIn(model, each) ??
        [...each.stores].find((store) => !whole.scope.has(store)) ??
        counted.find(({ target }) =>
          declarationsOf(model, rootOf(target)).some((variable) => each.places.has(variable)),
        )?.node;
      if (cause) return cause;
    }
  }
  return undefined;
}

function isCounted(node: ts.Node, kind: string): boolean {
  return isCounting(node) || kind === 'appends' || kind === 'removes';
}

/** In a slice: a clock, a random or counted value, the result of an effect, or anything that is not known. */
export function uniqueIn(model: Model, { through, unknowns }: Origin): ts.Node | undefined {
  const isUnique = (node: ts.Node): boolean => {
    if (isAccess(node)) return /^(?:size|length)$/.test(nameOf(node) ?? '') && isTransportTable(model, node.expression);
    if (!isCall(node)) return isCounting(node) && !isLocalCount(node);
    const { row, unknown } = effectsOf(model).callAt(node);
    // A client's roots are the same when they are asked for again. An answer that the user gave once is not.
    const isRepeatable = (unknown || calleeOf(node).getText().endsWith('listRoots')) && isOurs(model, node);
    const outside = isRepeatable ? 'none' : row?.outside;
    return (outside === 'fresh' || outside === 'writes') && !isOfRequest(model, node);
  };
  const lost = unknowns.find(({ reason }) => reason === 'budget' || reason === 'unsupported');
  return [...through].find((node) => isUnique(node) && !isRunOnce(model, node)) ?? lost?.node;
}

/** `text += line`, in the function that declares `text`. */
function isLocalCount(node: ts.Node): boolean {
  const target = ts.isBinaryExpression(node) ? node.left : (node as ts.PrefixUnaryExpression).operand;
  const declaration = bindingOf(target)?.declaration;
  return declaration !== undefined && ownerOf(declaration) === ownerOf(node);
}

/** `req.get('x-key')` and the like: a method of what a framework gives the route, or of a part of that. */
export function isOfRequest(model: Model, node: ts.Node): boolean {
  const unknown = isCall(node) ? effectsOf(model).callAt(node).unknown : undefined;
  return unknown?.reason === 'outside-caller' && ts.isParameter(unknown.node);
}

/** For `req.user`, the values in each `req.user = …`. */
function setByMiddleware({ flow }: Model, read: ts.Node, { given }: Origin): ts.Node[] {
  const parameterOf = (access: ts.Node): ts.Node | undefined => bindingOf(rootOf(access))?.declaration;
  const name = isAccess(read) && given.has(parameterOf(read) as ts.ParameterDeclaration) ? nameOf(read) : undefined;
  return (name === undefined ? [] : [...flow.files].filter(({ text }) => text.includes(name)))
    .flatMap((file) => indexOf(file).assignments)
    .filter(({ left }) => isAccess(left) && nameOf(left) === name && ts.isParameter(parameterOf(left) ?? left))
    .map(({ right }) => right);
}
