import { CATALOG } from '../../transforms/catalog.js';
import type { Plan, PlanOptions } from '../plan/types.js';
import { listFlag } from './selection.js';

/** How a plan was asked for, in command-line words, so that a report can say how to apply it. */
export interface Invocation {
  /** The program, the paths and the flags that shape the result. */
  command: string[];
  /** The flags that choose changes. */
  selection: string[];
}

/** The flags for those options that are set, apart from the choice of changes. */
export function shapingFlags({ legacy, store, stateless, handleName, cacheTtl, ignore }: PlanOptions): string[] {
  const values = { '--legacy': legacy, '--store': store, '--handle-name': handleName, '--cache-ttl': cacheTtl };
  const flags = Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)]));
  return [...flags, ...(stateless && store !== 'redis' ? ['--stateless'] : []), ...listFlag('--ignore', ignore)];
}

export function selectionFlags({ add, only, skip }: PlanOptions): string[] {
  return [...listFlag('--add', add), ...listFlag('--only', only), ...listFlag('--skip', skip)];
}

/** For a plan that came from the library: a command to run in the project's root. */
export function invocationOf({ settings, changes, omitted }: Plan): Invocation {
  const optIns = CATALOG.filter(({ name, optIn }) => optIn && changes.some(({ transform }) => transform === name));
  const skip = omitted.filter(({ reason }) => reason === 'not-selected').map(({ id }) => id);
  return {
    command: ['mcp-stateless', ...shapingFlags(settings)],
    selection: selectionFlags({ add: optIns.map(({ name }) => name), skip }),
  };
}
