// `req.body.params.clientInfo`: a route or a transport's hook reads the handshake before the SDK does.
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { effectsOf } from '../../src/model/effects.js';
import { connectionsOf, isStdioOnly } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import { runs } from '../../src/model/entries/routes.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { handlersOf } from '../../src/model/servers/servers.js';
import { isOnlyLogged } from '../../src/model/entries/quiet.js';
import {
  calledName,
  contains,
  findAll,
  findOwn,
  isAccess,
  isAssignment,
  isInvocation,
  nameOf,
  outermost,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { NOT_CONVERTED } from './rules.js';

export const MENTIONS_HANDSHAKE = /\bclientInfo\b|params\W*\.capabilities|\bcapabilities\b[^;\n]*\} = [^;\n]*params/;
const FACTS = /^(?:clientInfo|capabilities)$/;

/** The `message.params` from which facts about the client are taken, and which do more than get logged. */
export function rawHandshakeReads(model: Model): ts.PropertyAccessExpression[] {
  // Without sessions, a 2025 client's later requests did not have these facts either.
  if (!model.mentions(MENTIONS_HANDSHAKE) || !connectionsOf(model).some(({ hasSessions }) => hasSessions)) return [];
  return [...model.flow.files]
    .filter(({ text }) => MENTIONS_HANDSHAKE.test(text) && !/case ['"]tools\/call['"]/.test(text))
    .flatMap((file) => findAll(file, ts.isPropertyAccessExpression))
    .filter((params) => params.name.text === 'params' && givesFacts(params) && !isOnlyLogged(model, params))
    .filter((params) => !isSdk(model.flow, params.expression, /^Request$/))
    .filter((params) => !handlersOf(model).some(({ registration }) => contains(registration, params)))
    .filter((params) => {
      const guard = sniffingGuard(model, params);
      return !guard || remembers(guard) || refuses(guard);
    });
}

export function rewriteRawRead(model: Model, draft: Draft, params: ts.PropertyAccessExpression): Report[] {
  const guard = sniffingGuard(model, params);
  const hasEffect = (call: ts.Node): boolean => {
    const { outside, writes } = effectsOf(model).summaryOf(call, 'now');
    return outside === 'writes' || writes.length > 0;
  };
  const runsOnce = guard && !refuses(guard) && findOwn(guard.thenStatement, isInvocation).some(hasEffect);
  if (runsOnce && !isStdioOnly(model)) return [NOT_CONVERTED.at(guard.expression, 'repeatsEffect')];
  const message = params.expression.getText();
  for (const test of guard ? initializeTests(guard.expression) : [])
    draft.replace(
      test,
      `${draft.support(test, 'handshake', runsOnce ? 'firstIntroducesClient' : 'introducesClient')}(${testedMessage(test).getText()})`,
    );
  // The test no longer tells TypeScript what kind of message this is, so each of its `params` goes through the helper.
  const beside = guard
    ? findAll(guard.thenStatement, (node) => node.getText() === params.getText() && isAccess(node))
    : [];
  for (const each of new Set([params, ...beside]))
    draft.replace(each, `${draft.support(each, 'handshake', 'handshakeOf')}(${message})`);
  return [];
}

function givesFacts(value: ts.Node): boolean {
  const { parent } = outermost(value);
  if (isAccess(parent)) return FACTS.test(nameOf(parent) ?? '');
  if (ts.isBinaryExpression(parent) && /^(?:\?\?|\|\|)$/.test(parent.operatorToken.getText()))
    return givesFacts(parent);
  if (!ts.isVariableDeclaration(parent)) return false;
  return ts.isObjectBindingPattern(parent.name)
    ? parent.name.elements.some((element) => FACTS.test(nameOf(element) ?? ''))
    : (bindingOf(parent.name)?.references ?? []).some(givesFacts);
}

/** The `if` that looks for `initialize` in passing. One that opens a session is taken by every 2026 request anyway. */
function sniffingGuard(model: Model, read: ts.Node): ts.IfStatement | undefined {
  const guard = ts.findAncestor(
    read,
    (node): node is ts.IfStatement =>
      ts.isIfStatement(node) &&
      initializeTests(node.expression).length > 0 &&
      !(node.elseStatement && contains(node.elseStatement, read)),
  );
  const opens = connectionsOf(model).some(({ call }) => guard && runs(model, guard.thenStatement, call));
  return opens ? undefined : guard;
}

function initializeTests(condition: ts.Node): ts.Node[] {
  return findAll(condition, (node) =>
    ts.isCallExpression(node)
      ? calledName(node) === 'isInitializeRequest' && node.arguments.length > 0
      : ts.isBinaryExpression(node) &&
        isAccess(node.left) &&
        /^===? ?['"]initialize['"]$/.test(node.operatorToken.getText() + node.right.getText()),
  );
}

function testedMessage(test: ts.Node): ts.Node {
  return ts.isCallExpression(test)
    ? test.arguments[0]!
    : ((test as ts.BinaryExpression).left as ts.PropertyAccessExpression).expression;
}

function remembers({ thenStatement }: ts.IfStatement): boolean {
  return (
    findOwn(
      thenStatement,
      (node) => isAssignment(node) || (isInvocation(node) && (calledName(node) ?? '').startsWith('set')),
    ).length > 0
  );
}

function refuses({ thenStatement }: ts.IfStatement): boolean {
  return /\b(?:throw|40[0-3])\b/.test(thenStatement.getText());
}
