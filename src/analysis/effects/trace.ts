// A backward slice: the work list and the result. The steps are in `trace-steps.ts`.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Call } from '../library/call-row.js';
import { pathOf } from '../syntax/syntax.js';
import type { ts } from '../syntax/typescript.js';
import type { Calls, Unknown } from './calls.js';
import type { Scope } from './scope.js';

/** The declaration of a variable, a parameter or a field, the file for a global, or an object made outside the scope. */
export type Place = ts.Node;

/**
 * The properties to take from a value, in order. `ANY` is any one property or item, and `DEEP` any number of them.
 * A last step such as `=count` takes nothing: it names the property that is set.
 */
export type Path = readonly string[];
export const ANY = '*';
export const DEEP = '**';

/** The calls whose results the trace has gone into, outermost first. */
export type Stack = readonly Call[];

export interface Origin {
  /** What outlives the scope's run, each with the paths from it to the value. */
  places: Map<Place, Path[]>;
  /** The parameters that code outside the scope fills in. */
  given: Set<ts.ParameterDeclaration>;
  /** The objects that the scope makes, each with the outermost calls by which it does, or else with itself. */
  made: Map<ts.Node, Set<ts.Node>>;
  /** For each of those, and each whose members are taken on the way, the first steps of the paths. */
  keys: Map<ts.Node, Set<string>>;
  /** The assignments and calls that put the value, or a holder of it, into an object. */
  stores: Set<ts.Node>;
  /** Every expression and declaration on the way. */
  through: Set<ts.Node>;
  unknowns: Unknown[];
}

const MAX_PATH = 4;
const MAX_STACK = 4;
const MAX_STEPS = 20_000;
/** In steps of the plan's budget. */
const STEP_COST = 8;

export class Trace {
  readonly origin: Origin = {
    places: new Map(),
    given: new Set(),
    made: new Map(),
    keys: new Map(),
    stores: new Set(),
    through: new Set(),
    unknowns: [],
  };
  readonly calls: Calls;
  readonly scope: Scope;
  /** Whether it follows what a value is worked out from too, as a text is from its parts. */
  readonly followsValues: boolean;
  private readonly seen = new Map<ts.Node, Set<string>>();
  private readonly work: [ts.Node, Path, Stack][] = [];

  constructor(calls: Calls, scope: Scope, followsValues: boolean) {
    this.calls = calls;
    this.scope = scope;
    this.followsValues = followsValues;
  }

  follow(node: ts.Node | undefined, wanted: Path, stack: Stack): void {
    if (!node) return;
    const end = wanted.indexOf(DEEP);
    const length = end >= 0 ? Math.min(end, MAX_PATH) : MAX_PATH;
    const path = wanted.length > length ? [...wanted.slice(0, length), DEEP] : wanted;
    const key = `${path.join('.')} ${stack.map(({ end: at }) => at).join()}`;
    const keys = getOrCreate(this.seen, node, () => new Set());
    if (keys.has(key)) return;
    keys.add(key);
    this.work.push([node, path, stack]);
  }

  /** Goes into what a call runs. Past a depth the calls are forgotten, and a parameter is then that of any caller. */
  enter(call: Call, stack: Stack): Stack {
    return stack.length < MAX_STACK && !stack.includes(call) ? [...stack, call] : [];
  }

  reaches(place: Place, path: Path): void {
    getOrCreate(this.origin.places, place, () => []).push(path);
  }

  run(
    step: (trace: Trace, node: ts.Node, path: Path, stack: Stack) => void,
    endsAt?: (node: ts.Node) => boolean,
  ): Origin {
    const { budget } = this.calls.flow;
    const limit = Math.min(MAX_STEPS, budget.allowance() / STEP_COST);
    let steps = 0;
    for (const [node, path, stack] of this.work) {
      if (steps++ > limit) {
        if (budget.isSpent) budget.costlyFile ??= pathOf(this.work[0]![0]);
        return { ...this.origin, unknowns: [{ node: this.work[0]![0], reason: 'budget' }] };
      }
      budget.used += STEP_COST;
      this.origin.through.add(node);
      if (!endsAt?.(node)) step(this, node, path, stack);
    }
    return this.origin;
  }
}

/** What is left of a path once a member with this key is taken. Undefined if the path does not go through it. */
export function past(path: Path, key: string | undefined, isProperty = true): Path | undefined {
  if (isEmpty(path)) return undefined;
  const first = path[0]!;
  if (first === DEEP) return path;
  const isMatch = first === ANY || (key === undefined ? isProperty || /^\d+$/.test(first) : key === first);
  return isMatch ? path.slice(1) : undefined;
}

export function isEmpty([first]: Path): boolean {
  return first === undefined || first.startsWith('=');
}

/** Whether a path may stand for the value itself. */
export function mayBeEmpty(path: Path): boolean {
  return isEmpty(path) || path[0] === DEEP;
}
