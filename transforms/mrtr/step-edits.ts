// Writes `once`, `remember` and `allowReplay` where a proof needs them.
import {
  type FunctionNode,
  calledName,
  findAll,
  findOwn,
  isAccess,
  isAssignment,
  isAwait,
  isInvocation,
  nameOf,
  outermost,
  outermostAwait,
  pathOf,
  rootOf,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code, literalSpans } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { indentOf, quoted, startsLine, styleOf } from '../../src/edit/style.js';
import type { Step } from '../../src/model/asks/steps.js';
import { effectsOf } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';

export function writeSteps(model: Model, draft: Draft, steps: Step[]): void {
  const inOrder = steps.toSorted(
    (a, b) => pathOf(a.node).localeCompare(pathOf(b.node), 'en') || a.node.pos - b.node.pos,
  );
  for (const step of inOrder) {
    const { node, keepsValue, isCallOnly } = step;
    if (step.isTimeOnly) {
      passTime(draft, node as ts.CallExpression, labelOf(model, node));
      continue;
    }
    const callee = draft.support(node, 'once', `${keepsValue ? 'remember' : 'once'}${isCallOnly ? 'On' : ''}`);
    const head = `${callee}(${quoted(node, labelOf(model, node))}, `;
    if (isCallOnly) wrapCallee(draft, node as ts.CallExpression, head);
    else wrapWhole(draft, step, head);
  }
}

function passTime(draft: Draft, call: ts.CallExpression, label: string): void {
  const head = `${draft.support(call, 'once', 'rememberNow')}(${quoted(call, label)}`;
  const [given] = call.arguments;
  if (given) draft.wrap(given, `${head}, `, ')');
  else draft.edit(pathOf(call), { start: call.end - 1, end: call.end - 1, text: `${head})` });
}

function wrapWhole(draft: Draft, { node, isFloating, isListed }: Step, head: string): void {
  const needsBrackets = isAssignment(node) || node.getText().startsWith('{');
  const [open, close] = isListed ? ['[...', ']'] : needsBrackets ? ['(', ')'] : [isFloating ? 'void ' : '', ''];
  const waits = findOwn(node, isAwait).length > 0;
  const [before, after] = [`${head}${waits ? 'async ' : ''}() => ${open}`, `${close})`];
  const { parent } = outermost(node);
  if (!waits || isAwait(parent)) draft.wrap(node, before, after);
  else if (ts.isExpression(parent)) draft.wrap(node, `(await ${before}`, `${after})`);
  else draft.wrap(node, `await ${before}`, after);
}

function wrapCallee(draft: Draft, call: ts.CallExpression, head: string): void {
  const callee = unwrap(call.expression);
  if (!isAccess(callee)) return draft.wrap(call.expression, head, ')');
  const isHidden = callee.expression.kind === ts.SyntaxKind.SuperKeyword || nameOf(callee)?.startsWith('#');
  if (isHidden) return draft.wrap(callee, head, '.bind(this))');
  const continuesChain = ts.isPropertyAccessChain(callee) && !callee.questionDotToken;
  draft.wrap(callee.expression, head, continuesChain ? ')?' : ')');
}

/** Starts a function with calls that say how its asks are to be made. */
export function markStart(draft: Draft, fn: FunctionNode, names: string[]): void {
  const body = fn.body!;
  const calls = names.map((name) => code(fn)`${draft.support(fn, 'replay', name)}();`);
  if (ts.isBlock(body)) {
    const first = body.statements.find(
      (each) => !(ts.isExpressionStatement(each) && ts.isStringLiteral(each.expression)),
    );
    return draft.addBefore(first!, calls.join('\n'));
  }
  const { text } = body.getSourceFile();
  const arrow = (fn as ts.ArrowFunction).equalsGreaterThanToken;
  const value =
    ts.isParenthesizedExpression(body) && body.expression.getStart() === body.getStart() + 1 ? body.expression : body;
  const gap = text.slice(arrow.end, body.getStart());
  const [{ indent }, margin] = [styleOf(fn), indentOf(arrow)];
  const lines = [...calls, ...(gap.trim() ? [gap.trim()] : []), 'return '].map((each) => `\n${margin}${indent}${each}`);
  draft.edit(pathOf(fn), { start: arrow.end, end: value.getStart(), text: ` {${lines.join('')}` });
  // A formatter puts the closing bracket of the call on a line of its own when the body is on one.
  const closing = /^,\s*\n[ \t]*(?=\))/.exec(text.slice(body.end))?.[0];
  const end = body.end + (closing && gap.includes('\n') && !startsLine(fn) ? closing.length : 0);
  draft.edit(pathOf(fn), {
    start: value.end,
    end,
    text: `${calls[0]!.endsWith(';') ? ';' : ''}\n${margin}}`,
    rank: 0.5,
  });
  if (gap.includes('\n')) return;
  const spans = literalSpans(body);
  for (const { index } of value.getText().matchAll(/\n(?!\r?\n)/g)) {
    const start = value.getStart() + index + 1;
    if (!spans.some(([open, close]) => open < start && start < close))
      draft.edit(pathOf(fn), { start, end: start, text: indent, rank: 0.5 });
  }
}

/** A name for a step, the same in every draft and unique in its file. */
function labelOf(model: Model, step: ts.Node): string {
  const labels = model.memo(labelOf, () => new Map<ts.Node, string>());
  return getOrCreate(labels, step, () => {
    const wanted = describeStep(model, step).replace('#', '');
    const taken = new Set([...labels].filter(([other]) => pathOf(other) === pathOf(step)).map(([, label]) => label));
    const isTaken = (label: string): boolean =>
      taken.has(label) ||
      [`(${quoted(step, label)}, () =>`, `rememberNow(${quoted(step, label)}`].some((each) =>
        step.getSourceFile().text.includes(each),
      );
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
  const subject = effectsOf(model).mutationAt(step)?.target ?? step;
  if (ts.isTaggedTemplateExpression(subject)) return subject.tag.getText().split('.').at(-1)!;
  if (isInvocation(subject)) return calledName(subject) ?? 'step';
  const names = findAll(subject, isAccess)
    .flatMap((access) => nameOf(access) ?? [])
    .filter((name) => name !== 'value');
  return names[0] ?? (ts.isIdentifier(rootOf(subject)) ? rootOf(subject).getText() : 'step');
}
