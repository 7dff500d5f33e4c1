import { type External, PRIMITIVE, type Value } from '../flow/values.js';
import { isFunction, valueOfProperty } from '../syntax/syntax.js';
import { Cell } from './cell.js';

type Sort = 'string' | 'object' | 'list' | 'external';

/** More data than this in one cell must be nearly all of one sort, as the rows of a table are. */
const MAX_MIXED = 24;
const MAX_STRAYS = 3;
/** A helper that is given its own results, as in `asRecord(asRecord(json).user)`, makes paths without end. */
const MAX_EXTERNALS = 48;

/**
 * Code that takes anything, such as a logger or a deep copy, would mix all of a program's data and hand it to all its
 * callers. Such a cell takes no more data and has the unknown `mixed`. It still takes whatever can be run.
 */
export class ValueCell extends Cell<Value> {
  /** Set where a type says that only primitives arrive, whatever else a generic helper has mixed in. */
  isPrimitive = false;
  private counts: Record<Sort, number> | undefined;
  private isMixed = false;

  override add(given: Value): void {
    const value = this.isPrimitive && given.kind !== 'string' && given.kind !== 'external' ? PRIMITIVE : given;
    const sort = this.items.length < MAX_MIXED ? undefined : sortOf(value);
    if (sort && (this.isMixed || (!this.has(value) && !this.makesRoomFor(sort)))) return;
    super.add(value);
  }

  private makesRoomFor(sort: Sort): boolean {
    if (!this.counts) {
      this.counts = { string: 0, object: 0, list: 0, external: 0 };
      for (const each of this.items.map(sortOf)) if (each) this.counts[each]++;
    }
    this.counts[sort]++;
    const { string, object, list, external } = this.counts;
    const total = string + object + list + external;
    const strays = total - Math.max(string, object, list, external);
    this.isMixed = external > MAX_EXTERNALS || (total > MAX_MIXED && strays > MAX_STRAYS);
    if (this.isMixed) this.addUnknown(this.at, 'mixed');
    return !this.isMixed;
  }
}

function isPluginObject({ module, path }: External): boolean {
  return module === 'builtin' || (module === 'sdk' && path.split('.').length <= 2);
}

/** Undefined for what is always kept. */
function sortOf(value: Value): Sort | undefined {
  switch (value.kind) {
    case 'string':
      return 'string';
    case 'object':
      return value.node.properties.some((each) => isFunction(valueOfProperty(each))) ? undefined : 'object';
    case 'data':
      return 'object';
    case 'array':
    case 'derived':
      return 'list';
    case 'external':
      return isPluginObject(value) ? undefined : 'external';
    default:
      return undefined;
  }
}
