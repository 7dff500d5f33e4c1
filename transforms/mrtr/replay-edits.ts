// Writes `once`, `remember` and their kin around what a replay analysis found.
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { effectOf } from '../../src/model/effects.js';
import { entry } from '../../src/model/flow.js';
import type { Model } from '../../src/model/model.js';
import { mutationAt } from '../../src/model/places.js';
import { chainEnd, isAwaited, isDiscarded } from '../../src/model/replay/promises.js';
import { Replay } from '../../src/model/replay/replay.js';
import { freeName } from '../../src/model/scope.js';
import {
  type FunctionNode,
  calledName,
  enclosingStatement,
  findAll,
  findOwn,
  hasModifier,
  isAccess,
  isAssignment,
  isAwait,
  isInvocation,
  isTypeScript,
  nameOf,
  outermost,
  pathOf,
  receiverOf,
  rootOf,
} from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { dependsOnNarrowing } from './narrowing.js';
import { problemAt } from './rules.js';

/** For a server whose asks the caller converts itself. Returns the blockers. */
export function keepEffectsSingle(
  model: Model,
  draft: Draft,
  { roots, asks }: { roots: FunctionNode[]; asks: ts.CallExpression[] },
): Report[] {
  const replay = new Replay(model, roots, asks);
  const floating = [...replay.floating].flatMap(([call, reached]) =>
    [call, ...reached].map((node) => problemAt(node, 'outside-request')),
  );
  writeReplay(model, draft, replay);
  draft.notes.push(describeReplay('Each handler that asks', replay));
  return [...blockersOf(replay), ...floating];
}

export function blockersOf({ problems }: Replay): Report[] {
  return problems.flatMap(({ node, problem, asks }) =>
    (problem === 'outside-request' ? asks : [node, ...asks]).map((each) => problemAt(each, problem)),
  );
}

export function writeReplay(model: Model, draft: Draft, replay: Replay): void {
  for (const step of inSourceOrder(replay.steps)) writeStep(model, draft, step, replay);
  const wrap = (node: ts.Node, name: string, before = '(', after = ')'): void =>
    draft.wrap(node, draft.support(node, 'once', name) + before, after);
  for (const timer of replay.timers) wrap(timer, 'untilPause');
  for (const race of replay.races)
    if (!/unlessPaused$/i.test((race.parent as ts.CallExpression).expression?.getText() ?? ''))
      wrap(race, 'unlessPaused');
  for (const branch of replay.branches) {
    if (ts.isArrayLiteralExpression(branch.parent)) wrap(branch, 'inBranch', '(() => ', ')()');
    else wrap(branch, 'inBranch');
  }
}

function writeStep(model: Model, draft: Draft, step: ts.Node, replay: Replay): void {
  const label = quoted(step, labelOf(model, step));
  const name = isDiscarded(step) ? 'once' : 'remember';
  const waits = findOwn(step, isAwait).length > 0;
  const asksInside = findOwn(step, (node) => node !== step && replay.path.has(node)).length > 0;
  const needsOperandsOutside =
    asksInside ||
    (waits && !isAwait(outermost(step).parent)) ||
    findOwn(step, ts.isYieldExpression).length > 0 ||
    (isTypeScript(step) && dependsOnNarrowing(step));

  if (needsOperandsOutside && ts.isCallExpression(step)) {
    const target = receiverOf(step) ?? step.expression;
    if (!asksInside)
      for (const inner of findOwn(step, isInvocation))
        if (inner !== step && isWrite(model, inner)) writeStep(model, draft, inner, replay);
    return draft.wrap(target, `${draft.support(step, 'once', `${name}On`)}(${label}, `, ')');
  }
  const callee = draft.support(step, 'once', name);
  if (needsOperandsOutside && isAssignment(step) && step.parent === enclosingStatement(step)) {
    const value = entry(
      model.memo(writeStep, () => new Map<ts.Node, string>()),
      step,
      () => freeName(step.getSourceFile(), `new${camel(labelOf(model, step))}`),
    );
    const assignment = `${step.left.getText()} ${step.operatorToken.getText()} ${value}`;
    draft.replaceRange(step, step.getStart(), step.right.getStart(), `const ${value} = `);
    return draft.addAfter(step.parent, code(step)`${callee}(${label}, () => (${assignment}));`);
  }
  // A promise that nobody waits for must not hold up the pause.
  const isFloating =
    isInvocation(step) &&
    name === 'once' &&
    !isAwaited(step) &&
    model.flow.callees(step).some((fn) => hasModifier(fn, ts.SyntaxKind.AsyncKeyword));
  const [open, close] = isAssignment(step) ? ['(', ')'] : [isFloating && chainEnd(step) === step ? 'void ' : '', ''];
  const needsAwait = waits && !isAwait(outermost(step).parent);
  draft.wrap(
    step,
    `${needsAwait ? '(await ' : ''}${callee}(${label}, ${waits ? 'async ' : ''}() => ${open}`,
    `${close})${needsAwait ? ')' : ''}`,
  );
}

function isWrite(model: Model, call: ts.CallExpression | ts.NewExpression): boolean {
  return /^(?:io|write)$/.test(effectOf(model, call));
}

/** A name for a step, the same in every draft and unique in its file. */
function labelOf(model: Model, step: ts.Node): string {
  const labels = model.memo(labelOf, () => new Map<ts.Node, string>());
  return entry(labels, step, () => {
    const wanted = describeStep(model, step);
    const taken = new Set([...labels].filter(([other]) => pathOf(other) === pathOf(step)).map(([, label]) => label));
    const isTaken = (label: string): boolean =>
      taken.has(label) || step.getSourceFile().text.includes(`(${quoted(step, label)}, () =>`);
    let label = wanted;
    for (let count = 2; isTaken(label); count++) label = `${wanted}-${count}`;
    return label;
  });
}

function describeStep(model: Model, step: ts.Node): string {
  const { parent } = isAwait(outermost(step).parent) ? outermost(step).parent : outermost(step);
  if (ts.isVariableDeclaration(parent) && ts.isIdentifier(parent.name)) return parent.name.text;
  const subject = mutationAt(model, step)?.target ?? step;
  if (isInvocation(subject)) return calledName(subject) ?? 'step';
  const names = findAll(subject, isAccess)
    .flatMap((access) => nameOf(access) ?? [])
    .filter((name) => name !== 'value');
  return names[0] ?? (ts.isIdentifier(rootOf(subject)) ? rootOf(subject).getText() : 'step');
}

function camel(label: string): string {
  return label.replace(/(?:^|\W+)(\w)/g, (_all, letter: string) => letter.toUpperCase());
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
    return [...new Set(texts.map((text) => text.replace(/\s+/g, ' ').slice(0, 50)))].join(', ');
  };
  const kept = steps.size > 0 ? ` Kept to one run: ${list(steps)}.` : '';
  const repeated = rereads.size > 0 ? ` Read again in each round: ${list(rereads)}.` : '';
  return (
    `${subject} runs again from the top after each answer.${kept}${repeated}` +
    (kept || repeated ? '' : ' Nothing before its asks has an effect.')
  );
}
