// What looking into a value sets off, though no call is written: its `toJSON`, `then` or getters, or an iterator's next step.
import { classesOf } from '../../analysis/effects/calls.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import { type Value, isContainer, siteOf } from '../../analysis/flow/values.js';
import {
  type FunctionNode,
  calledName,
  enclosingFunction,
  hasModifier,
  isAccess,
  isFunction,
  nameOf,
  outermost,
  receiverOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';

const HOOKS = ['toJSON', 'toString', 'toLocaleString', 'valueOf', 'next'];
const MENTIONS_HOOK =
  /(?<!\.)\b(?:toJSON|to(?:Locale)?String|valueOf)\b|\.(?:toJSON|to(?:Locale)?String|valueOf)\s*=[^=]|\[(?:Symbol\.|[\w.]*inspect)|\bget\s+[\w$]+\s*\(/;
const MENTIONS_THEN = /(?<!\.)\bthen\s*[(:=<]|\.then\s*=[^=]|[{,]\s*then\s*[,}]/;
const MAKES_ITERATOR = /^(?:values|keys|entries|matchAll|iterate|from)$|Symbol\.iterator/;
const MAX_OBJECTS = 300;

/** The project's functions that converting, copying or taking apart a value may run. `isDeep` counts its members' too. */
export function hooksOf(model: Model, node: ts.Node, isDeep: boolean): FunctionNode[] {
  const [{ flow }, effects] = [model, effectsOf(model)];
  if (!model.memo(hooksOf, () => [...flow.files].some(({ text }) => MENTIONS_HOOK.test(text)))) return [];
  const objects = new Set(flow.values(node).filter(isOwnObject));
  for (const value of isDeep ? objects : [])
    for (const member of objects.size > MAX_OBJECTS ? [] : flow.memberOf(value, undefined))
      if (isOwnObject(member)) objects.add(member);
  return [...objects].flatMap((value) => {
    const members: readonly ts.Node[] =
      value.kind === 'object'
        ? value.node.properties
        : classesOf(effects, [value]).flatMap((each) => [...each.members]);
    const symbols = members.filter(isKeyedBySymbol).map((each) => (each as ts.PropertyAssignment).initializer ?? each);
    const names = HOOKS.filter((name) => name !== 'next' || symbols.length > 0);
    const named = value.kind === 'object' || value.kind === 'instance' ? names : [];
    return [
      ...members.filter(ts.isGetAccessor),
      ...symbols.flatMap((each) => (isFunction(each) ? each : flow.functions(each))),
      ...named
        .flatMap((name) => flow.memberOf(value, name))
        .flatMap((each) => (each.kind === 'function' ? each.node : [])),
    ];
  });
}

/** Whether a value may be an object with a `then` of the project's, at a place where a promise may run that. */
export function startsThenable(model: Model, node: ts.Node): boolean {
  const { flow } = model;
  if (!model.memo(startsThenable, () => [...flow.files].some(({ text }) => MENTIONS_THEN.test(text)))) return false;
  const { parent } = outermost(node);
  const fn = ts.isReturnStatement(parent) ? enclosingFunction(parent) : parent;
  const isPlainResult = fn && ts.isMethodDeclaration(fn) && !hasModifier(fn, ts.SyntaxKind.AsyncKeyword);
  if (isAccess(parent) || ts.isVariableDeclaration(parent) || isPlainResult) return false;
  const hasThen = (value: Value): boolean =>
    /^(?:object|instance)$/.test(value.kind) && flow.memberOf(value, 'then').some(({ kind }) => kind === 'function');
  return flow.values(node).some(hasThen);
}

/** Whether an operator or a key turns a value into a number or a text. */
export function isOperand(outer: ts.Node): boolean {
  const { parent } = outer;
  if (ts.isPrefixUnaryExpression(parent)) return parent.operator !== ts.SyntaxKind.ExclamationToken;
  if (ts.isElementAccessExpression(parent)) return parent.argumentExpression === outer;
  return ts.isBinaryExpression(parent) && /^(?:[-/%&|^]|\*+|[<>]+)=?$/.test(parent.operatorToken.getText());
}

/** Whether taking items from a value uses them up. */
export function isIterator({ flow }: Effects, node: ts.Node): boolean {
  const { values, unknowns } = flow.trace(node);
  const makes = (site: ts.Node | undefined): boolean => {
    if (!site || !ts.isCallExpression(site)) return false;
    const [name, owner] = [calledName(site) ?? site.expression.getText(), receiverOf(site)?.getText()];
    return MAKES_ITERATOR.test(name) && owner !== 'Object' && (name !== 'from' || owner === 'Iterator');
  };
  return (
    unknowns.some((each) => (isFunction(each.node) ? each.node.asteriskToken : makes(each.node))) ||
    values.some((each) =>
      each.kind === 'external'
        ? /\b(?:values|keys|entries|matchAll|iterate)\(\)$/.test(each.path) && !each.path.startsWith('Object.')
        : makes(siteOf(each)),
    )
  );
}

function isOwnObject(value: Value): boolean {
  return /^(?:object|instance|array|derived|cell)$/.test(value.kind) || isContainer(value);
}

function isKeyedBySymbol(member: ts.Node): boolean {
  const { name } = member as ts.NamedDeclaration;
  return name !== undefined && nameOf(member) === undefined && /Symbol\.|inspect/.test(name.getText());
}
