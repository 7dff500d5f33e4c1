// A forward slice: where a value ends up, past the variables, parameters and holders that only carry it.
import { type Call, argumentsIn, calleeOf, isCall } from '../library/call-row.js';
import { bindingOf } from '../syntax/scope.js';
import { type FunctionNode, isAccess, isFunction, nameOf, outermostAwait } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Scope } from './scope.js';
import type { Effects } from './summaries.js';
import { ANY, type Path } from './trace.js';

export interface Sink {
  node: ts.Node;
  /** The part of the value that is used. */
  path: Path;
  /** The last expression that is that part itself. */
  part: ts.Node;
  /** How what arrives was made from that part, if it is not the part itself. A text that is `joined` holds all of it. */
  derived?: 'joined' | 'computed';
  /** Whether it is only what the scope returns. */
  isResult?: boolean;
}

/** `holders` has the keys under which the value lies in what `node` gives, innermost first. */
type Carried = Sink & { holders: readonly string[] };

/** Past either, the value counts as used where it stands. */
const MAX_DEPTH = 4;
const MAX_CARRIERS = 300;
const JOINS = /^(?:join|concat|stringify|String|toString)$/;

/** The uses of a value that could matter. A line in a log, or the text of an error, is none. */
export function sinksOf(effects: Effects, start: ts.Node, scope: Scope): Sink[] {
  const sinks: Sink[] = [];
  const seen = new Map<ts.Node, Set<string>>();
  const work: Carried[] = [{ node: start, part: start, path: [], holders: [] }];
  for (const next of work) {
    const carried = next.derived || next.holders.length > 0 ? next : { ...next, part: next.node };
    const key = `${carried.path.join()} ${carried.holders.join()} ${carried.derived}`;
    if (seen.get(carried.node)?.has(key)) continue;
    seen.set(carried.node, (seen.get(carried.node) ?? new Set<string>()).add(key));
    effects.flow.budget.used++;
    const isTooDeep =
      work.length > MAX_CARRIERS || carried.path.length > MAX_DEPTH || carried.holders.length > MAX_DEPTH;
    const onward = isTooDeep ? undefined : carriersOf(effects, carried, scope);
    if (onward) work.push(...onward);
    else sinks.push({ ...carried, isResult: scope.roots.has(returnerOf(outermostAwait(carried.node)) ?? start) });
  }
  return sinks;
}

/** Where the value goes next. Undefined if it is used here. */
function carriersOf(effects: Effects, carried: Carried, scope: Scope): Carried[] | undefined {
  const node = outermostAwait(carried.node);
  const { parent } = node;
  const at = (next: ts.Node, changes: Partial<Carried> = {}): Carried[] => [{ ...carried, node: next, ...changes }];
  const inHolder = (key: string | undefined): Partial<Carried> => ({ holders: [...carried.holders, key ?? ANY] });

  if (ts.isExpressionStatement(parent) || ts.isVoidExpression(parent)) return [];
  if (ts.isThrowStatement(parent) && carried.derived) return [];
  if (isAccess(parent) && parent.expression === node) {
    const call = outermostAwait(parent).parent;
    const isMethod = isCall(call) && calleeOf(call) === outermostAwait(parent);
    if (!isMethod) return member(carried, nameOf(parent)).map((each) => ({ ...each, node: parent }));
    const { functions, row } = effects.callAt(call);
    // A method's own code shows what it takes from `this`.
    return functions.length > 0 && !row && carried.holders.length === 0 ? [] : throughLibrary(effects, carried, call);
  }
  if (isCall(parent)) {
    const { functions, row } = effects.callAt(parent);
    if (row || effects.onlyLogs(parent)) return throughLibrary(effects, carried, parent);
    const index = argumentsIn(parent).indexOf(node as ts.Expression);
    const isPlain = index >= 0 && !/\.(?:call|apply)$/.test(calleeOf(parent).getText());
    const slots = functions.map((fn) => fn.parameters.filter((each) => nameOf(each) !== 'this')[index]);
    if (index < 0 && functions.length > 0) return [];
    return isPlain && slots.every((slot) => slot && isPlainSlot(slot)) && !argumentsIn(parent).some(ts.isSpreadElement)
      ? slots.flatMap((slot) => intoName(carried, slot!.name))
      : undefined;
  }
  if (ts.isVariableDeclaration(parent) && parent.initializer === node) return intoName(carried, parent.name);
  if (ts.isPropertyAssignment(parent) && parent.initializer === node)
    return at(parent.parent, inHolder(nameOf(parent)));
  if (ts.isShorthandPropertyAssignment(parent) || ts.isArrayLiteralExpression(parent)) {
    const isItem = ts.isArrayLiteralExpression(parent);
    return at(isItem ? parent : parent.parent, inHolder(isItem ? undefined : nameOf(parent)));
  }
  if (ts.isSpreadAssignment(parent)) return at(parent.parent);
  if (ts.isTemplateSpan(parent) && !ts.isTaggedTemplateExpression(parent.parent.parent))
    return derive(carried, parent.parent, true);
  if (ts.isConditionalExpression(parent) && parent.condition !== node) return at(parent);
  if (ts.isBinaryExpression(parent)) {
    const operator = parent.operatorToken.getText();
    if (/^(?:\?\?|\|\|)$/.test(operator)) return at(parent);
    return /^[-+*/%]$/.test(operator) ? derive(carried, parent, operator === '+') : undefined;
  }
  const returner = returnerOf(node);
  const callers =
    returner && !scope.roots.has(returner) && scope.callsGiven(returner).length === 0
      ? effects.flow.callersOf(returner).filter((call) => scope.has(call))
      : [];
  return callers.length > 0 ? callers.flatMap((call) => at(call)) : undefined;
}

function throughLibrary(effects: Effects, carried: Carried, call: Call): Carried[] | undefined {
  if (effects.onlyLogs(call)) return [];
  const { row } = effects.callAt(call);
  const name = nameOf(calleeOf(call)) ?? calleeOf(call).getText();
  const isLookUp = row?.returns === 'item' || name === 'has';
  const isPure = row?.outside === 'none' && row.changes.length + row.keeps.length === 0;
  const hasCallback = argumentsIn(call).some((each) => effects.functionsAt(each).length > 0);
  return isPure && !isLookUp && !hasCallback ? derive(carried, call, JOINS.test(name)) : undefined;
}

function derive({ path, part, derived }: Carried, node: ts.Node, joins: boolean): Carried[] {
  return [{ node, path, part, holders: [], derived: joins && derived !== 'computed' ? 'joined' : 'computed' }];
}

/** What taking a member does to the value: takes it out of its holder, takes a part of it, or leaves it behind. */
function member(carried: Carried, key: string | undefined): Carried[] {
  const holder = carried.holders.at(-1);
  if (holder === undefined)
    return [
      carried.derived ? { ...carried, derived: 'computed' } : { ...carried, path: [...carried.path, key ?? ANY] },
    ];
  return holder === ANY || key === undefined || key === holder
    ? [{ ...carried, holders: carried.holders.slice(0, -1) }]
    : [];
}

function intoName(carried: Carried, name: ts.BindingName): Carried[] {
  if (ts.isIdentifier(name)) return (bindingOf(name)?.references ?? []).map((node) => ({ ...carried, node }));
  return [...name.elements].filter(ts.isBindingElement).flatMap((element) => {
    const parts = element.dotDotDotToken
      ? [carried]
      : member(carried, ts.isArrayBindingPattern(name) ? undefined : nameOf(element));
    return parts.flatMap((part) => intoName(part, element.name));
  });
}

function isPlainSlot(parameter: ts.ParameterDeclaration): boolean {
  return !parameter.dotDotDotToken && !ts.isParameterPropertyDeclaration(parameter, parameter.parent);
}

function returnerOf(node: ts.Node): FunctionNode | undefined {
  const { parent } = node;
  const isReturned = ts.isReturnStatement(parent) || (ts.isArrowFunction(parent) && parent.body === node);
  return isReturned ? ts.findAncestor(parent, isFunction) : undefined;
}
