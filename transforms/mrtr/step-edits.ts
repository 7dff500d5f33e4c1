// Puts one step inside `once` or `remember`.
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { quoted } from '../../src/edit/style.js';
import { mutationsIn } from '../../src/analysis/effects/effects.js';
import type { Model } from '../../src/model/model.js';
import { mutationAt } from '../../src/analysis/effects/places.js';
import { reachOf } from '../../src/analysis/effects/reach.js';
import { unprovenUses } from '../../src/model/asks/narrowing.js';
import { chainEnd, isAwaited, isDiscarded } from '../../src/model/asks/promises.js';
import { freeName } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  findAll,
  findOwn,
  hasModifier,
  isAccess,
  isAssignment,
  isAwait,
  isInvocation,
  isStatementList,
  nameOf,
  outermost,
  outermostAwait,
  pathOf,
  rootOf,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';

export function writeStep(model: Model, draft: Draft, step: ts.Node, isOpened: boolean): void {
  const label = quoted(step, labelOf(model, step));
  const name = isDiscarded(step) ? 'once' : 'remember';
  for (const use of unprovenUses(model, step, isOpened)) draft.wrap(use, '', '!');
  if (!isOpened) wrapWhole(model, draft, step, `${draft.support(step, 'once', name)}(${label}, `);
  else if (isAssignment(step)) splitAssignment(model, draft, step);
  else wrapCallee(draft, step as ts.CallExpression, `${draft.support(step, 'once', `${name}On`)}(${label}, `);
}

function wrapWhole(model: Model, draft: Draft, step: ts.Node, head: string): void {
  // A promise that nobody waits for must not hold up the pause.
  const isFloating =
    isInvocation(step) &&
    isDiscarded(step) &&
    !isAwaited(step) &&
    chainEnd(step) === step &&
    model.flow.callees(step).some((fn) => hasModifier(fn, ts.SyntaxKind.AsyncKeyword));
  const [open, close] = isAssignment(step) ? ['(', ')'] : [isFloating ? 'void ' : '', ''];
  const waits = findOwn(step, isAwait).length > 0;
  const [before, after] = [`${head}${waits ? 'async ' : ''}() => ${open}`, `${close})`];
  if (waits && !isAwait(outermost(step).parent)) draft.wrap(step, `(await ${before}`, `${after})`);
  else draft.wrap(step, before, after);
}

function wrapCallee(draft: Draft, call: ts.CallExpression, head: string): void {
  const callee = unwrap(call.expression);
  if (!isAccess(callee)) return draft.wrap(call.expression, head, ')');
  const isHidden = callee.expression.kind === ts.SyntaxKind.SuperKeyword || nameOf(callee)?.startsWith('#');
  if (isHidden) return draft.wrap(callee, head, '.bind(this))');
  const continuesChain = ts.isPropertyAccessChain(callee) && !callee.questionDotToken;
  draft.wrap(callee.expression, head, continuesChain ? ')?' : ')');
}

/** `total += await ask()` becomes two statements, so that only the second is kept. */
function splitAssignment(model: Model, draft: Draft, step: ts.BinaryExpression): void {
  const [label, target] = [labelOf(model, step), step.left.getText()];
  const camel = label.replace(/(?:^|\W+)(\w)/g, (_all, letter: string) => letter.toUpperCase());
  const names = model.memo(splitAssignment, () => new Map<ts.Node, string>());
  const value = getOrCreate(names, step, () => freeName(step.getSourceFile(), `new${camel}`));
  let [operator, start] = [step.operatorToken.getText(), ''];
  const changes = mutationsIn(model, [step.right, ...reachOf(model, [step.right])]);
  if (operator !== '=' && changes.some((change) => change.target.getText() === target)) {
    // The target is read before the right side, which changes it.
    const remember = draft.support(step, 'once', 'remember');
    start = `${remember}(${quoted(step, `${label}-before`)}, () => ${target}) ${operator.slice(0, -1)} (`;
    draft.replaceRange(step, step.end, step.end, ')');
    operator = '=';
  }
  const needsBlock = !isStatementList(step.parent.parent);
  draft.replaceRange(
    step,
    step.getStart(),
    step.right.getStart(),
    `${needsBlock ? '{ ' : ''}const ${value} = ${start}`,
  );
  const once = draft.support(step, 'once', 'once');
  const store = code(step)`${once}(${quoted(step, label)}, () => (${target} ${operator} ${value}));`;
  draft.addAfter(step.parent, store + (needsBlock ? ' }' : ''));
}

/** A name for a step, the same in every draft and unique in its file. */
function labelOf(model: Model, step: ts.Node): string {
  const labels = model.memo(labelOf, () => new Map<ts.Node, string>());
  return getOrCreate(labels, step, () => {
    const wanted = describeStep(model, step).replace('#', '');
    const taken = new Set([...labels].filter(([other]) => pathOf(other) === pathOf(step)).map(([, label]) => label));
    const isTaken = (label: string): boolean =>
      taken.has(label) || step.getSourceFile().text.includes(`(${quoted(step, label)}, () =>`);
    let label = wanted;
    for (let count = 2; isTaken(label); count++) label = `${wanted}-${count}`;
    return label;
  });
}

function describeStep(model: Model, step: ts.Node): string {
  const { parent } = outermostAwait(step);
  const isNamed =
    ts.isVariableDeclaration(parent) || ts.isPropertyAssignment(parent) || ts.isPropertyDeclaration(parent);
  if (isNamed && ts.isIdentifier(parent.name)) return parent.name.text;
  const subject = mutationAt(model, step)?.target ?? step;
  if (ts.isTaggedTemplateExpression(subject)) return subject.tag.getText().split('.').at(-1)!;
  if (isInvocation(subject)) return calledName(subject) ?? 'step';
  const names = findAll(subject, isAccess)
    .flatMap((access) => nameOf(access) ?? [])
    .filter((name) => name !== 'value');
  return names[0] ?? (ts.isIdentifier(rootOf(subject)) ? rootOf(subject).getText() : 'step');
}
