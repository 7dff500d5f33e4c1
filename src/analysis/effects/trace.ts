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

/** One question, such as "what is this expression's member `items`", with what one step makes of it. */
interface State {
  node: ts.Node;
  path: Path;
  stack: Stack;
  next?: State[];
  found?: Origin;
  /** The last search that met it. */
  search: number;
}

/** The steps in one scope. Each is taken once, however many searches pass it. */
export class Trace {
  readonly calls: Calls;
  readonly scope: Scope;
  /** Whether it follows what a value is worked out from too, as a text is from its parts. */
  readonly followsValues: boolean;
  private readonly step: Step;
  private readonly states = new Map<ts.Node, Map<string, State>>();
  private current: Pick<State, 'next' | 'found'> = {};
  private searches = 0;
  private steps = 0;

  constructor(calls: Calls, scope: Scope, followsValues: boolean, step: Step) {
    this.calls = calls;
    this.scope = scope;
    this.followsValues = followsValues;
    this.step = step;
  }

  /** What the step in progress finds. */
  get origin(): Origin {
    return (this.current.found ??= emptyOrigin());
  }

  follow(node: ts.Node | undefined, wanted: Path, stack: Stack): void {
    if (!node) return;
    const end = wanted.indexOf(DEEP);
    const length = end >= 0 ? Math.min(end, MAX_PATH) : MAX_PATH;
    const path = wanted.length > length ? [...wanted.slice(0, length), DEEP] : wanted;
    const key = `${path.join('.')} ${stack.map(idOf).join()}`;
    const states = getOrCreate(this.states, node, () => new Map());
    this.current.next!.push(getOrCreate(states, key, () => ({ node, path, stack, search: 0 })));
  }

  /** Goes into what a call runs. Past a depth the calls are forgotten, and a parameter is then that of any caller. */
  enter(call: Call, stack: Stack): Stack {
    return stack.length < MAX_STACK && !stack.includes(call) ? [...stack, call] : [];
  }

  reaches(place: Place, path: Path): void {
    getOrCreate(this.origin.places, place, () => []).push(path);
  }

  /** Everything that follows from the steps that `start` takes. */
  search(start: () => void, endsAt?: (node: ts.Node) => boolean): Origin {
    const search = ++this.searches;
    this.current = { next: [] };
    start();
    const { origin } = this;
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
        this.current = Object.assign(state, { next: [] });
        this.step(this, state.node, state.path, state.stack);
      }
      if (state.found) addTo(origin, state.found);
      for (const next of state.next!) if (next.search !== search) work.push(next);
    }
    return origin;
  }
}

function idOf(call: Call): string {
  return `${call.pos}-${call.end}`;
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

function addTo(origin: Origin, { places, given, made, keys, stores, unknowns }: Origin): void {
  for (const [place, paths] of places) getOrCreate(origin.places, place, () => []).push(...paths);
  for (const [site, calls] of made) for (const call of calls) getOrCreate(origin.made, site, () => new Set()).add(call);
  for (const [site, steps] of keys) for (const step of steps) getOrCreate(origin.keys, site, () => new Set()).add(step);
  for (const parameter of given) origin.given.add(parameter);
  for (const store of stores) origin.stores.add(store);
  origin.unknowns.push(...unknowns);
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
