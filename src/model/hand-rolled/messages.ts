// The requests and notifications that a hand-rolled server sends to its client.
import { directReachOf } from '../reach.js';
import type { Model } from '../model.js';
import { supportCallee } from '../sdk.js';
import {
  calledName,
  enclosingFunction,
  findAll,
  findOwn,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { codeOf, constantOf } from './branches.js';
import { type Endpoint, bodyOf, methodBranches } from './servers.js';

const ASK = /^(?:elicitation\/create|sampling\/createMessage|roots\/list)$/;
export const CHANGE = /^notifications\/(?:resources\/updated|(?:tools|prompts|resources)\/list_changed)$/;
export const LOG = /^notifications\/(?:message|progress)$/;

/**
 * The literals and constants that name a message which goes out: an argument, or the `method` of an object. A watcher
 * or a timer may send one too, so they are looked for in whole files.
 */
export function sentBy(model: Model, endpoint: Endpoint, method: RegExp): ts.Node[] {
  const all = model.memo(`sentBy:${endpoint.id}`, () => {
    const labels = new Set(methodBranches(model).map(({ label }) => label));
    const { folder } = model.tree.packageOf(endpoint.call.getSourceFile().fileName);
    const reached = new Set([...endpoint.code].filter(isFunction).map((fn) => fn.getSourceFile()));
    const isOurs = (file: ts.SourceFile): boolean =>
      reached.has(file) ||
      (model.tree.packageOf(file.fileName).folder === folder && !file.text.includes('@modelcontextprotocol/'));
    return [...model.flow.files]
      .filter(isOurs)
      .flatMap((file) => findAll(file, isSent))
      .filter((node) => !labels.has(node))
      .map((node) => ({ node, name: constantOf(model, node) ?? templateOf(node) }));
  });
  return all.filter(({ name }) => method.test(name)).map(({ node }) => node);
}

function isSent(node: ts.Node): boolean {
  const { parent } = node;
  if (!parent || !ts.isExpression(node)) return false;
  if (ts.isPropertyAssignment(parent)) return parent.initializer === node && nameOf(parent) === 'method';
  return (
    ts.isCallExpression(parent) &&
    parent.arguments.includes(node) &&
    !/^console\.|[wW]ith$/.test(parent.expression.getText())
  );
}

/** `notifications/${kind}/list_changed` is some list's change. */
function templateOf(node: ts.Node): string {
  return ts.isTemplateExpression(node) && /^`notifications\/.*\/list_changed`$/.test(node.getText())
    ? 'notifications/tools/list_changed'
    : '';
}

/** A question for the client. */
export interface Question {
  /** What names its method. */
  label: ts.Node;
  /** The promise of its answer. Undefined when the answer comes to a callback, or in a way that cannot be traced. */
  promise: ts.CallExpression | ts.NewExpression | undefined;
  isConverted: boolean;
}

export function questionsOf(model: Model, endpoint: Endpoint): Question[] {
  return sentBy(model, endpoint, ASK).map((label) => {
    const promise = promiseOf(model, label);
    const isConverted =
      promise !== undefined && supportCallee(model.flow, outermost(promise).parent) === 'answerOrPause';
    return { label, promise, isConverted };
  });
}

function isNewPromise(node: ts.Node): node is ts.NewExpression {
  return ts.isNewExpression(node) && node.expression.getText() === 'Promise';
}

function promiseOf(model: Model, label: ts.Node): Question['promise'] {
  const fn = enclosingFunction(label);
  const call = ts.findAncestor(label, (node) => ts.isCallExpression(node) || isFunction(node));
  if (call && ts.isCallExpression(call) && model.flow.callees(call).some((callee) => awaitsAnswer(model, callee, 0)))
    return call;
  if (fn && isNewPromise(fn.parent)) return fn.parent;
  // `send({ id, method: … }); return new Promise(…)`
  const later = fn ? model.flow.returned(fn).flatMap((each) => findAll(each, isNewPromise)) : [];
  return later.length === 1 && later[0]!.pos > label.pos ? later[0] : undefined;
}

function awaitsAnswer(model: Model, fn: ts.Node, depth: number): boolean {
  if (findAll(fn, (node) => isNewPromise(node) || nameOf(node) === 'withResolvers').length > 0) return true;
  return (
    depth < 3 &&
    findAll(fn, ts.isCallExpression).some((call) =>
      model.flow.callees(call).some((next) => awaitsAnswer(model, next, depth + 1)),
    )
  );
}

/**
 * Whether a stdio server asks for roots as soon as its client is ready, and takes them in with nothing more to wait
 * for. Only then is it known when a call may go ahead.
 */
export function isAtStartUp(model: Model, endpoint: Endpoint, { label, promise }: Question): boolean {
  if (endpoint.isHttp || !promise || constantOf(model, label) !== 'roots/list') return false;
  const body = bodyOf(endpoint, /^notifications\/initialized$/);
  const parts = [...body, ...directReachOf(model, body)];
  const senders = codeOf(model, ts.isCallExpression(promise) ? model.flow.callees(promise) : [promise]);
  const waitsForOther = (node: ts.Node): boolean =>
    !senders.has(node) &&
    (ts.isAwaitExpression(node) || (isInvocation(node) && /^(?:then|setTimeout)$/.test(calledName(node) ?? ''))) &&
    !codeOf(model, [ts.isCallExpression(node) && calledName(node) === 'then' ? node.expression : node]).has(promise);
  return (
    parts.some((part) => findOwn(part, (node) => node === label || node === promise).length > 0) &&
    ![...codeOf(model, body)].some(waitsForOther)
  );
}
