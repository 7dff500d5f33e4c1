import { type External, type Value, originOf } from '../flow/values.js';
import { Cell } from './cell.js';

const MAX_PATHS = 40;

/**
 * A helper that is given its own results, as in `asRecord(asRecord(json).user)`, yields each combination of the names
 * that are read from them. Past a point, one value stands for all that have the same origin.
 */
export class ValueCell extends Cell<Value> {
  private paths: Map<External, number> | undefined;

  override add(value: Value): void {
    if (this.items.length < MAX_PATHS || value.kind !== 'external' || this.has(value)) return super.add(value);
    if (!this.paths) {
      this.paths = new Map();
      for (const each of this.items) if (each.kind === 'external') this.count(originOf(each));
    }
    const origin = originOf(value);
    super.add(this.count(origin) > MAX_PATHS && `${value.path}…` !== origin.path ? origin : value);
  }

  private count(origin: External): number {
    const count = (this.paths!.get(origin) ?? 0) + 1;
    this.paths!.set(origin, count);
    return count;
  }
}

/** Without the values that another stands for. Which of those got in depends on the order of the work. */
export function withoutCovered(values: readonly Value[]): readonly Value[] {
  const origins = new Set(values.filter((value) => value.kind === 'external' && value.path.endsWith('…')));
  if (origins.size === 0) return values;
  return values.filter((value) => {
    if (value.kind !== 'external' || origins.has(value)) return true;
    const origin = originOf(value);
    return !origins.has(origin) || `${value.path}…` === origin.path;
  });
}
