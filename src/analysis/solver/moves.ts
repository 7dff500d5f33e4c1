// Turns the rows of the built-ins into moves between the nodes of one call.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { type External, isContainer } from '../flow/values.js';
import { type Access, type Invocation, calledName, receiverOf } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import {
  COLLECTION_METHODS,
  COMMON_METHODS,
  DATA_METHODS,
  GLOBAL_FUNCTIONS,
  LOOKALIKE_METHODS,
  type Moves,
  PRIMITIVE_METHODS,
  RETURNS_AS_BUILT_IN,
} from './built-ins.js';
import { ENTRY, ITEM, type Key } from './keys.js';

/** A node's value, or something that is reached through it. */
export type Place = { node: ts.Node } & (
  { step: 'self' | 'returned' | 'sameKey' } | { step: 'member'; key: Key } | { step: 'parameter'; index: number }
);

export interface Move {
  from: Place | { step: 'new' | 'primitive' | 'data' | 'thrown'; node?: undefined };
  to: Place;
}

/** A property that is written to, or a move of a built-in such as `push`. */
export type Write = Access | Move;

export interface Row {
  moves: Moves;
  /** The moves are all that it does with its arguments. Not so for a package's method that only has the name. */
  isComplete: boolean;
}

const NOTATION = /^([a-z]+|\d)(\+?)(.*)$/;
const scratch = new WeakMap<Invocation, Record<string, ts.Node>>();

/** The row of a callee. An unknown callee is judged by its name, as a package's is. */
export function rowOf(callee: External | undefined, call: Invocation): Row | undefined {
  const name = calledName(call) ?? '';
  const complete = (moves: Moves | undefined): Row | undefined => moves && { moves, isComplete: true };
  if (callee?.module === 'global' && GLOBAL_FUNCTIONS.has(callee.path))
    return complete(GLOBAL_FUNCTIONS.get(callee.path));
  if (!receiverOf(call)) return undefined;
  const method = COMMON_METHODS.get(name) ?? COLLECTION_METHODS.get(name);
  if (callee?.module === 'builtin') {
    if (callee.path.startsWith('String.')) return complete(PRIMITIVE_METHODS.get(name) ?? method);
    const own = callee.path.startsWith('Data.') ? DATA_METHODS.get(name) : undefined;
    return complete(own ?? method ?? PRIMITIVE_METHODS.get(name));
  }
  if (callee && isContainer({ ...callee, path: callee.path.slice(0, -name.length - 1) })) return complete(method);
  const moves = RETURNS_AS_BUILT_IN.test(name) ? method : LOOKALIKE_METHODS.get(name);
  return moves && { moves, isComplete: false };
}

export function givesResult({ moves }: Row): boolean {
  return moves.some((move) => move.endsWith('> result'));
}

export function movesAt(call: Invocation, notation: string): Move[] {
  const [source, target] = notation.split(' > ') as [string, string];
  const isMade = source === 'new' || source === 'primitive' || source === 'data' || source === 'thrown';
  const sources: Move['from'][] = isMade ? [{ step: source }] : placesAt(call, source);
  return placesAt(call, target).flatMap((to) => sources.map((from) => ({ from, to })));
}

function placesAt(call: Invocation, notation: string): Place[] {
  const [, base = '', andAfter, step = ''] = NOTATION.exec(notation)!;
  const args = call.arguments ?? [];
  const literal = (index: string): string | undefined => {
    const argument = args[+index];
    return argument && ts.isStringLiteralLike(argument) ? argument.text : undefined;
  };
  const at = (node: ts.Node): Place => {
    if (step === '' || step === '()' || step === '.=')
      return { node, step: step === '' ? 'self' : step === '()' ? 'returned' : 'sameKey' };
    if (step.startsWith('(')) return { node, step: 'parameter', index: +step[1]! };
    if (step === ITEM || step === '.*') return { node, step: 'member', key: step === ITEM ? ITEM : undefined };
    if (step.startsWith('.{')) return { node, step: 'member', key: literal(step[2]!) };
    const entry = step.startsWith('[') ? literal(step[1]!) : undefined;
    return { node, step: 'member', key: step.startsWith('.') ? step.slice(1) : entry ? `[${entry}]` : ENTRY };
  };
  if (base === 'this') return [at(receiverOf(call)!)];
  if (base === 'result') return [at(call)];
  if (base === 'item' || base === 'pair') return [at(scratchNode(call, base))];
  const firstSpread = args.findIndex(ts.isSpreadElement);
  const isLoose = firstSpread >= 0 && firstSpread <= +base;
  // A spread element stands for the items that it spreads.
  return args.slice(isLoose ? firstSpread : +base, isLoose || andAfter ? undefined : +base + 1).map(at);
}

/** A stand-in for a value that a built-in has in hand, and that no expression names. */
function scratchNode(call: Invocation, name: string): ts.Node {
  // With the call itself as its prototype, each would have a shape of its own, and slow down all code that reads nodes.
  const { pos, end, flags, getSourceFile } = call;
  const fields = { pos, end, kind: ts.SyntaxKind.SyntheticExpression, flags, parent: call, getSourceFile };
  return (getOrCreate(scratch, call, () => ({}))[name] ??= Object.assign(
    Object.create(Object.getPrototypeOf(call) as object) as ts.Node,
    fields,
  ));
}

export function isScratch(node: ts.Node): boolean {
  return node.kind === ts.SyntaxKind.SyntheticExpression;
}

/** A quick test that spares tracing the callee of most method calls. */
export function mayHaveRow(call: Invocation): boolean {
  const name = calledName(call) ?? '';
  return COLLECTION_METHODS.has(name) || COMMON_METHODS.has(name);
}
