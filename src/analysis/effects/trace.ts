// A backward slice: its search and its result. The steps are in `trace-steps.ts`.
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
const MAX_STACK = 3;
/** For one search, and for all those in one scope. */
const MAX_STEPS = 3000;
const MAX_STEPS_IN_SCOPE = 100_000;
/** In steps of the plan's budget, for one that has not been taken before. */
const STEP_COST = 8;

type Step = (trace: Trace, node: ts.Node, path: Path, stack: Stack) => void;

/** Adds what a step has found to the result of a search that passes it. */
type Find = (origin: Origin) => unknown;

/** One question, such as "what is this expression's member `items`", with what one step makes of it. */
interface State {
  node: ts.Node;
  path: Path;
  stack: Stack;
  next: State[] | undefined;
  found: Find[] | undefined;
  /** The last search that met it. */
  search: number;
}

/** A tree of the states, by each step of their path and then each call of their stack. */
interface Branch {
  branches?: Map<string | Call, Branch>;
  states?: { path: Path; stack: Stack; byNode: Map<ts.Node, State> };
}

/** The steps in one scope. Each is taken once, however many searches pass it. */
export class Trace {
  readonly calls: Calls;
  readonly scope: Scope;
  /** Whether it follows what a value is worked out from too, as a text is from its parts. */
  readonly followsValues: boolean;
  private readonly step: Step;
  private readonly root: Branch = {};
  private current: Pick<State, 'next' | 'found'> = { next: [], found: undefined };
  private searches = 0;
  private steps = 0;

  constructor(calls: Calls, scope: Scope, followsValues: boolean, step: Step) {
    this.calls = calls;
    this.scope = scope;
    this.followsValues = followsValues;
    this.step = step;
  }

  finds(find: Find): void {
    (this.current.found ??= []).push(find);
  }

  follow(node: ts.Node | undefined, wanted: Path, stack: Stack): void {
    if (!node) return;
    const end = wanted.indexOf(DEEP);
    const length = end >= 0 ? Math.min(end, MAX_PATH) : MAX_PATH;
    const isShort = wanted.length <= length || (end === wanted.length - 1 && end === length);
    const states = this.statesOf(isShort ? wanted : [...wanted.slice(0, length), DEEP], stack);
    let state = states.byNode.get(node);
    if (!state) {
      state = { node, path: states.path, stack: states.stack, next: undefined, found: undefined, search: 0 };
      states.byNode.set(node, state);
    }
    this.current.next!.push(state);
  }

  /** Goes into what a call runs. Past a depth the calls are forgotten, and a parameter is then that of any caller. */
  enter(call: Call, stack: Stack): Stack {
    return stack.length < MAX_STACK && !stack.includes(call) ? [...stack, call] : [];
  }

  reaches(place: Place, path: Path): void {
    this.finds(({ places }) => getOrCreate(places, place, () => []).push(path));
  }

  /** Everything that follows from the steps that `start` takes. */
  search(start: () => void, endsAt?: (node: ts.Node) => boolean): Origin {
    const search = ++this.searches;
    this.current = { next: [], found: undefined };
    start();
    const origin = emptyOrigin();
    this.current.found?.forEach((find) => find(origin));
    const work = this.current.next!;
    // A short search is always allowed.
    const { budget } = this.calls.flow;
    const limit =
      this.steps + Math.min(this.steps > MAX_STEPS_IN_SCOPE ? 100 : MAX_STEPS, budget.allowance() / STEP_COST);
    for (const state of work) {
      if (state.search === search) continue;
      state.search = search;
      if (this.steps++ > limit) {
        if (budget.isSpent) budget.costlyFile ??= pathOf(work[0]!.node);
        return { ...origin, unknowns: [{ node: work[0]!.node, reason: 'budget' }] };
      }
      budget.used += state.next ? 1 : STEP_COST;
      origin.through.add(state.node);
      if (endsAt?.(state.node)) continue;
      if (!state.next) {
        state.next = [];
        this.current = state;
        this.step(this, state.node, state.path, state.stack);
      }
      if (state.found) for (const find of state.found) find(origin);
      for (const next of state.next) if (next.search !== search) work.push(next);
    }
    return origin;
  }

  private statesOf(path: Path, stack: Stack): NonNullable<Branch['states']> {
    let branch = this.root;
    for (const key of path) branch = branchAt(branch, key);
    for (const call of stack) branch = branchAt(branch, call);
    return (branch.states ??= { path, stack, byNode: new Map() });
  }
}

function branchAt(branch: Branch, key: string | Call): Branch {
  let next = (branch.branches ??= new Map()).get(key);
  if (!next) branch.branches.set(key, (next = {}));
  return next;
}

function emptyOrigin(): Origin {
  return {
    places: new Map(),
    given: new Set(),
    made: new Map(),
    keys: new Map(),
    stores: new Set(),
    through: new Set(),
    unknowns: [],
  };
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

/** Whether a search gave up, so that what it found may not be all. */
export function isLost({ unknowns }: Origin): boolean {
  return unknowns.some(({ reason }) => reason === 'budget' || reason === 'unsupported');
}
