// Puts what the proofs found into the user's words.
import { describeUnknown } from '../../src/analysis/effects/calls.js';
import { asyncBodyOf } from '../../src/analysis/syntax/calls.js';
import { calleeOf, isCall } from '../../src/analysis/library/call-row.js';
import { isFunction, pathOf, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { askersOf } from '../../src/model/asks/askers.js';
import { loopsAround } from '../../src/model/asks/order.js';
import type { AskPaths } from '../../src/model/asks/paths.js';
import type { Stop } from '../../src/model/asks/replay.js';
import type { Step } from '../../src/model/asks/steps.js';
import type { Model } from '../../src/model/model.js';
import { HELD, MANY_ROUNDS } from './rules.js';

/** The official client's default. The last round brings the result. */
const MAX_ROUNDS = 10;

export function heldAt(model: Model, ask: ts.Node, who: string, { cause, node, chain, unknown }: Stop): Report {
  const calls = chain.filter((each) => isCall(each) && !(ts.isCallExpression(each) && asyncBodyOf(each)));
  const way = calls.length > 0 ? ` The way there: ${[...calls, node].map(shortly).join(' → ')}.` : '';
  const what = unknown ? `${describeUnknown(unknown)} (${placeOf(model, node)})` : describe(model, node);
  return HELD.at(ask, cause, who, what, way);
}

export function describe(model: Model, node: ts.Node): string {
  return `${shortly(node)} (${placeOf(model, node)})`;
}

function placeOf({ tree }: Model, node: ts.Node): string {
  return `${pathOf(node)}:${tree.originalLine(pathOf(node), node.getStart())}`;
}

function shortly(node: ts.Node): string {
  if (ts.isCatchClause(node) || (ts.isBlock(node) && ts.isCatchClause(node.parent))) return 'the `catch`';
  if (ts.isBlock(node)) return 'the `finally`';
  const callee = isCall(node) ? calleeOf(node) : undefined;
  const text = callee
    ? `${ts.isNewExpression(node) ? 'new ' : ''}${isFunction(unwrap(callee)) ? '(…)' : callee.getText()}()`
    : node.getText();
  return `\`${text.replace(/\s*\n\s*/g, ' ').replace(/^(.{49}).{2,}$/, '$1…')}\``;
}

/** What a reviewer must know about one handler's rounds. */
export function describeSteps(who: string, steps: Step[]): string {
  const kept = [...new Set(steps.map(({ node }) => shortly(node)))];
  return `${who} runs again from the top after each answer. ${kept.length > 0 ? `Kept to one run: ${kept.join(', ')}.` : 'Nothing before its asks has an effect.'}`;
}

/** A check and not part of the transform, since it holds for a bridged server too. */
export function manyRounds(model: Model): Report[] {
  return askersOf(model).flatMap(({ paths }) => longLoopsOf(paths));
}

export function longLoopsOf(paths: AskPaths): Report[] {
  const links = paths.links.filter((link) =>
    paths.asksFrom(link).some((ask) => !/listRoots|roots\/list/.test(ask.getText())),
  );
  const loops = new Set(links.flatMap(({ node }) => loopsAround(node)));
  return [...loops]
    .filter((loop) => turnsOf(loop) * links.filter(({ node }) => loopsAround(node).includes(loop)).length >= MAX_ROUNDS)
    .map((loop) =>
      MANY_ROUNDS.in(
        { path: pathOf(loop), start: loop.getStart(), end: Math.max(loop.getStart(), loop.statement.pos) },
        'loop',
      ),
    );
}

function turnsOf(loop: ts.IterationStatement): number {
  const items = ts.isForOfStatement(loop) ? unwrap(loop.expression) : undefined;
  if (items && ts.isArrayLiteralExpression(items) && !items.elements.some(ts.isSpreadElement))
    return items.elements.length;
  const head = ts.isForStatement(loop)
    ? [loop.initializer, loop.condition, loop.incrementor].map((each) => each?.getText()).join(';')
    : '';
  const [, , from, orEqual, to] = /^let (\w+) = (\d+);\1 <(=?) (\d+);(?:\1\+\+|\+\+\1|\1 \+= 1)$/.exec(head) ?? [];
  return to === undefined ? Infinity : Number(to) - Number(from) + (orEqual ? 1 : 0);
}
