// Which changes a run applies: those that were chosen, with what they need, less those that cannot stand.
import { closest, distance } from 'fastest-levenshtein';
import picomatch from 'picomatch';
import { getOrCreate } from '../workspace/get-or-create.js';
import { InputError } from '../workspace/input-error.js';
import type { OmittedChange } from './types.js';

export interface Candidate {
  id: string;
  transform: string;
  needs: string[];
}

export interface Selection {
  omitted: Map<string, OmittedChange['reason']>;
  neededBy: Map<string, string>;
}

const globs = new Map<string, picomatch.Matcher>();

function matches(pattern: string, { id, transform }: Pick<Candidate, 'id' | 'transform'>): boolean {
  // In an id, `*` crosses slashes: `mrtr:*` means all of that transform.
  const glob = getOrCreate(globs, pattern, () => picomatch(pattern, { bash: true, dot: true }));
  return pattern === id || pattern === transform || glob(id);
}

/** A transform may have nothing to do and a glob may match nothing, but a name or an id must be right. */
export function checkNames(patterns: string[], transforms: string[], candidates: Candidate[]): void {
  for (const pattern of patterns) {
    if (transforms.includes(pattern) || candidates.some((candidate) => matches(pattern, candidate))) continue;
    const isGlob = picomatch.scan(pattern).isGlob;
    if (isGlob && transforms.includes(pattern.split(':')[0]!)) continue;
    const nearest = closest(pattern, [...transforms, ...candidates.map(({ id }) => id)]);
    const hint =
      distance(pattern, nearest) <= Math.max(3, pattern.length / 3)
        ? `Did you mean "${nearest}"?`
        : `The transforms are ${transforms.join(', ')}.`;
    throw new InputError(`unknown ${pattern.includes(':') ? 'change' : 'transform'} "${pattern}". ${hint}`);
  }
}

export function select(candidates: Candidate[], only: string[], skip: string[], blocked: Set<string>): Selection {
  const byId = new Map(candidates.map((candidate) => [candidate.id, candidate]));
  const omitted: Selection['omitted'] = new Map();
  // Candidates come in running order, but one may need a later change of its own transform.
  for (let size = -1; size !== omitted.size;) {
    size = omitted.size;
    for (const candidate of candidates.filter(({ id }) => !omitted.has(id))) {
      if (skip.some((pattern) => matches(pattern, candidate))) omitted.set(candidate.id, 'not-selected');
      else if (blocked.has(candidate.id)) omitted.set(candidate.id, 'blocked');
      else if (candidate.needs.some((id) => omitted.has(id))) omitted.set(candidate.id, 'needs-omitted-change');
    }
  }

  const isNamed = (candidate: Candidate): boolean =>
    only.length === 0 || only.some((pattern) => matches(pattern, candidate));
  const chosen = new Set(
    candidates.filter((candidate) => isNamed(candidate) && !omitted.has(candidate.id)).map(({ id }) => id),
  );
  const neededBy: Selection['neededBy'] = new Map();
  for (const id of chosen) {
    for (const need of byId.get(id)!.needs.filter((each) => !chosen.has(each))) {
      chosen.add(need);
      neededBy.set(need, id);
    }
  }
  for (const { id } of candidates) if (!chosen.has(id) && !omitted.has(id)) omitted.set(id, 'not-selected');
  return { omitted, neededBy };
}
