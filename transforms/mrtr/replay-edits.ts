// Writes `once`, `remember` and their kin around what a replay analysis found.
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { effectOf } from '../../src/analysis/effects/effects.js';
import type { Model } from '../../src/model/model.js';
import type { Replay } from '../../src/model/asks/replay.js';
import { supportCallee } from '../../src/model/sdk.js';
import { contains, enclosingFunction, findOwn, isInvocation, pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { lateCleanUp, problemAt } from './rules.js';
import { writeStep } from './step-edits.js';

/** A `finally` around an ask runs when the call ends, and so never if the user walks away. */
export function cleanUpsAfterAsks(model: Model, { path }: Replay): Report[] {
  const tries = [...path].flatMap((call) =>
    findOwn(enclosingFunction(call)!, ts.isTryStatement).filter(({ tryBlock }) => contains(tryBlock, call)),
  );
  return [...new Set(tries)]
    .flatMap(({ finallyBlock }) => finallyBlock ?? [])
    .filter((block) => /^(?:io|write)$/.test(effectOf(model, block)))
    .map(lateCleanUp);
}

export function blockersOf({ problems }: Replay): Report[] {
  return problems.flatMap(({ node, problem, asks }) => {
    const isAtHand = problem === 'outside-request' && asks.every((ask) => contains(node.parent, ask));
    return (isAtHand ? asks : [node, ...asks]).map((each) => problemAt(each, problem));
  });
}

export function writeReplay(model: Model, draft: Draft, replay: Replay): void {
  for (const step of inSourceOrder(replay.steps)) writeStep(model, draft, step, replay.opened.has(step));
  const wrap = (node: ts.Node, name: string, before = '(', after = ')'): void =>
    draft.wrap(node, draft.support(node, 'once', name) + before, after);
  for (const timer of replay.timers) wrap(timer, 'untilPause');
  for (const race of replay.races)
    if (supportCallee(model.flow, race.parent) !== 'unlessPaused') wrap(race, 'unlessPaused');
  for (const branch of replay.branches) {
    if (ts.isArrayLiteralExpression(branch.parent)) wrap(branch, 'inBranch', '(() => ', ')()');
    else wrap(branch, 'inBranch');
  }
}

function inSourceOrder(nodes: Iterable<ts.Node>): ts.Node[] {
  return [...nodes].sort((a, b) => pathOf(a).localeCompare(pathOf(b), 'en') || a.pos - b.pos);
}

/** What a reviewer must know about one handler's rounds. */
export function describeReplay(subject: string, { steps, rereads }: Replay): string {
  const list = (nodes: Set<ts.Node>): string => {
    const texts = inSourceOrder(nodes).map((node) =>
      isInvocation(node) ? `${node.expression.getText()}()` : node.getText(),
    );
    return [...new Set(texts.map((text) => text.replace(/\s+/g, ' ').replace(/^(.{49}).{2,}$/, '$1…')))].join(', ');
  };
  const kept = steps.size > 0 ? ` Kept to one run: ${list(steps)}.` : '';
  const repeated = rereads.size > 0 ? ` Read again in each round: ${list(rereads)}.` : '';
  return (
    `${subject} runs again from the top after each answer.${kept}${repeated}` +
    (kept || repeated ? '' : ' Nothing before its asks has an effect.')
  );
}
