// How values move through JavaScript's own functions. Each move reads `from > to`, and is followed in both directions.
//
//   places   this, result, 0, 1, 2 (arguments), 0+ (that argument and all after it), item and pair (scratch)
//   sources  also new (a new list), primitive, data, thrown
//   steps    [] an item    [0] the entry whose key is argument 0    .name    .{1} the property that argument 1 names
//            .* any property    .= each property, under its own name    .@keys    .@iterated
//            (0) a function's parameter    () what it returns
//
// A promise stands for its value. A function with no row may keep and call whatever it is given.

export type Moves = readonly string[];

const VISITS = ['this[] > 0(0)', 'this.@keys > 0(1)', 'this > 0(2)'];
const COPIES = ['new > result', 'this[] > result[]'];
const COMPARES = ['this[] > 0(0)', 'this[] > 0(1)'];
const REORDERS = ['this[] > this[]'];
const PRIMITIVE = ['primitive > result'];
const PAIRS = ['new > result', 'new > pair', 'pair > result[]'];
const REDUCES = ['1 > item', '0() > item', 'item > 0(0)', 'item > result', 'this[] > 0(1)', 'primitive > 0(2)'];

function table(rows: Record<string, Moves>): ReadonlyMap<string, Moves> {
  return new Map(Object.entries(rows).flatMap(([names, moves]) => names.split(' ').map((name) => [name, moves])));
}

/** What any value may have. */
export const COMMON_METHODS = table({
  // oxlint-disable-next-line no-thenable -- it names a row
  then: ['this > 0(0)', 'thrown > 1(0)', '0() > result', '1() > result'],
  catch: ['this > result', 'thrown > 0(0)', '0() > result'],
  finally: ['this > result', 'primitive > 0(0)'],
  'bind valueOf': ['this > result'],
  'hasOwnProperty toString toLocaleString': PRIMITIVE,
});

/** Of arrays, maps, sets, iterators and `AsyncLocalStorage`. */
export const COLLECTION_METHODS = table({
  'at pop getStore deref': ['this[] > result'],
  shift: ['this[] > result', ...REORDERS],
  get: ['this[0] > result'],
  set: ['0 > this.@keys', '1 > this[0]', 'this > result'],
  add: ['0 > this[]', '0 > this.@keys', 'this > result'],
  push: ['0+ > this[]', ...PRIMITIVE],
  unshift: ['0+ > this[]', ...REORDERS, ...PRIMITIVE],
  splice: ['2+ > this[]', ...REORDERS, ...COPIES],
  fill: ['0 > this[]', 'this > result'],
  enterWith: ['0 > this[]'],
  run: ['0 > this[]', '2 > 1(0)', '3 > 1(1)', '1() > result'],
  'values slice toReversed toArray': COPIES,
  reverse: [...REORDERS, ...COPIES],
  sort: [...COMPARES, ...REORDERS, ...COPIES],
  toSorted: [...COMPARES, ...COPIES],
  concat: [...COPIES, '0+ > result[]', '0+[] > result[]'],
  flat: [...COPIES, 'this[] > item', 'item[] > result[]'],
  keys: ['new > result', 'this.@keys > result[]'],
  entries: [...PAIRS, 'this.@keys > pair.0', 'this[] > pair.1'],
  next: ['new > result', 'this[] > result.value', 'primitive > result.done'],
  forEach: VISITS,
  'some every findIndex findLastIndex': [...VISITS, ...PRIMITIVE],
  'find findLast': [...VISITS, 'this[] > result'],
  filter: [...VISITS, ...COPIES],
  map: [...VISITS, 'new > result', '0() > result[]'],
  flatMap: [...VISITS, 'new > result', '0() > item', 'item > result[]', 'item[] > result[]'],
  'reduce reduceRight': REDUCES,
  'has delete clear includes indexOf lastIndexOf join': PRIMITIVE,
});

/** Of strings and numbers. */
export const PRIMITIVE_METHODS = table({
  'split match matchAll exec': ['data > result'],
  'replace replaceAll': ['primitive > 1(0)', 'primitive > 1(1)', 'primitive > 1(2)', ...PRIMITIVE],
  'at charAt charCodeAt codePointAt concat endsWith includes indexOf lastIndexOf localeCompare normalize': PRIMITIVE,
  'padEnd padStart repeat search slice startsWith substr substring test trim trimEnd trimStart': PRIMITIVE,
  'toExponential toFixed toLocaleLowerCase toLocaleUpperCase toLowerCase toPrecision toUpperCase': PRIMITIVE,
});

/** JSON may be a string or an array, and these are methods of both. */
export const DATA_METHODS = table({ slice: ['this > result'], concat: ['this > result', '0+ > result'] });

/** A package's method of one of these names is taken to return what the built-in one would. */
export const RETURNS_AS_BUILT_IN = /^(?:then|catch|finally|bind|map|flatMap)$/;

/** What is followed through a package's other methods that have a built-in's name: its caches and its lists. */
export const LOOKALIKE_METHODS = table({
  get: ['this[0] > result'],
  set: ['1 > this[0]'],
  'forEach some every find findLast findIndex filter': ['this[] > 0(0)', 'primitive > 0(1)'],
  sort: COMPARES,
  reduce: REDUCES,
});

const MAP = ['0.@iterated > item', 'item.0 > result.@keys', 'item.1 > result[]'];

/** Where no move leads to `result` itself, the call gives an `external` value, such as `Map()`. */
export const GLOBAL_FUNCTIONS = table({
  'Object.freeze Object.seal Promise.resolve Promise.all': ['0 > result'],
  'Promise.race Promise.any': ['0.@iterated > result'],
  'Promise.allSettled': [...PAIRS, '0.@iterated > pair.value', 'thrown > pair.reason', 'primitive > pair.status'],
  'Object.assign': ['0 > result', '1+.= > 0.='],
  'Object.defineProperty': ['0 > result', '2.value > 0.{1}', '2.get > item', 'item() > 0.{1}'],
  'Object.create': ['0.= > result.='],
  'Object.fromEntries': ['0.@iterated > item', 'item.1 > result.*'],
  'Object.values': ['new > result', '0.* > result[]'],
  'Object.entries': [...PAIRS, 'primitive > pair.0', '0.* > pair.1'],
  'Reflect.get': ['0.{1} > result'],
  'Array.from': ['new > result', '0.@iterated > result[]', '0.@iterated > 1(0)', 'primitive > 1(1)', '1() > result[]'],
  'Array Array.of': ['0+ > result[]'],
  'Map WeakMap': [...MAP, 'new > pair', 'result.@keys > pair.0', 'result[] > pair.1', 'pair > result.@iterated'],
  'Set WeakSet': ['0.@iterated > result[]', '0.@iterated > result.@keys'],
  WeakRef: ['0 > result[]'],
});

/** The last names of the rows above that write to their receiver or to an argument. */
export const CHANGES_ITEMS = /^(?:set|add|push|unshift|shift|splice|fill|enterWith|run|sort|reverse)$/;
export const CHANGES_PROPERTIES = /^(?:assign|defineProperty)$/;

/** The globals that neither keep nor call what they are given. */
export const ONLY_READS =
  /^(?:console\.|Math\.|Number\b|String\b|Boolean$|JSON\.|Array\.isArray$|structuredClone$|clear[A-Z]|Object\.(?:keys|is\w*|hasOwn|getOwnPropertyNames|prototype\.(?:hasOwnProperty|toString)\.call)$)/;
