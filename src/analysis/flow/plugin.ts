// How the analysis is told about a library whose objects matter to its user. It knows only JavaScript by itself.
import type { FunctionNode, Invocation } from '../syntax/syntax.js';
import type { External, Value } from './values.js';

/** The arguments with which a library runs a function that a call hands to it. */
export interface Supply {
  fn: FunctionNode;
  /** By position. */
  values: readonly (Value | undefined)[];
  /** The positions are a guess, so the parameters keep their unknowns. */
  isGuess?: boolean;
}

/** `Questions` is the flow itself. */
export interface Plugin<Questions> {
  /** The name under which the values of a module go, where that is not its specifier. */
  moduleName(specifier: string): string | undefined;
  /** What a type stands for, where that is not an instance of the class of that name. */
  valueOfType(type: External): Value | undefined;
  /** What a call returns, where that is more than a new object of the library's. */
  resultOf(callee: External, call: Invocation): Value | undefined;
  /** How values move through a call, in the notation of `solver/built-ins.ts`. */
  movesOf(callee: External): readonly string[] | undefined;
  /** What a call does with its arguments, where it is known not to change them. */
  treatmentOf(callee: External): 'reads' | 'keeps' | undefined;
  /** What `x[key]` and `x.get(key)` are, whatever `x` is. Only keys whose code matches the hint are traced. */
  wellKnownKeys: { hint: RegExp; valueAt(key: string): Value | undefined };
  /** In order. Each is asked about the calls whose last name matches, and sees what those before it supply. */
  suppliers: { calls: RegExp; suppliesOf(flow: Questions, call: Invocation): Supply[] }[];
}
