// What the handshake of a hand-rolled server does.
import { calledParameter } from '../../analysis/effects/bodies.js';
import { writeAt } from '../writes.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { isFunction, isInvocation } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { codeOf } from './branches.js';
import { type Dispatch, bodyOf } from './servers.js';

export const READY = /^notifications\/initialized$/;

/** The code that only these branches run, without the helpers that every reply goes through. */
function ownCode(model: Model, dispatch: Dispatch, method: RegExp): ts.Node[] {
  const shared = codeOf(model, bodyOf(dispatch, /\/list$/));
  return [...codeOf(model, bodyOf(dispatch, method))].filter((node) => !shared.has(node));
}

/** The assignments and calls by which some branches change what outlives them. */
export function lastingChanges(model: Model, dispatch: Dispatch, method: RegExp): ts.Node[] {
  const own = new Set(ownCode(model, dispatch, method));
  const effects = effectsOf(model);
  const whole = effects.summaryOf([...dispatch.code].filter(isFunction));
  return effects
    .summaryOf(bodyOf(dispatch, method))
    .mutations.filter((mutation) => own.has(mutation.node) && whole.changedBy(mutation).places.size > 0)
    .map(({ node }) => node);
}

const REPLIES =
  /^(?:this\.)?(?:res|resp|response|reply|c|ctx|stream|console|log(?:ger)?|req\.log|request\.log|process\.std(?:out|err))\b/;

/** The calls by which some branches act on the world, apart from replying and logging. */
export function effectsIn(model: Model, dispatch: Dispatch, method: RegExp, kind: RegExp): ts.Node[] {
  return ownCode(model, dispatch, method).filter(
    (node) =>
      isInvocation(node) && !calledParameter(node) && !REPLIES.test(node.getText()) && kind.test(writeAt(model, node)),
  );
}

export function handshakeEffects(model: Model, dispatch: Dispatch): ts.Node[] {
  const isUnknown = (node: ts.Node): boolean => model.flow.values((node as ts.CallExpression).expression).length === 0;
  return effectsIn(model, dispatch, /^(?:initialize|server\/discover|notifications\/initialized)$/, /^evident$/).filter(
    (node) => !isUnknown(node) || ts.isAwaitExpression(node.parent),
  );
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

export function filesOf(code: Iterable<ts.Node>): ts.SourceFile[] {
  return [
    ...new Set(
      [...code].filter((node) => ts.isStatement(node) || isFunction(node)).map((node) => node.getSourceFile()),
    ),
  ];
}
