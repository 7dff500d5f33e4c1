// The stored form of a client's state. V8's format carries Map, Set, Date, buffers and cycles; we add the classes.
import { deserialize, serialize } from 'node:v8';
import { StoreError } from '../requests/request.js';

const FORMAT_VERSION = 1;
const BUILT_IN: unknown[] = [Object, Array, Map, Set, Date, RegExp, ArrayBuffer, Error, undefined];

const classes = new Map<string, { prototype: object }>();

/** Lets instances of a class be stored. Their own fields are kept, and the name finds their methods again. */
export function storable(name: string, type: { prototype: object }): void {
  classes.set(name, type);
}

export function encode(value: unknown): string {
  const instances: [object, string][] = [];
  const reached = new Set<unknown>([value]);
  for (const each of reached) {
    if (typeof each === 'function') throw unstorable('a function');
    if (typeof each !== 'object' || each === null || ArrayBuffer.isView(each)) continue;
    const type = (Object.getPrototypeOf(each) as object | null)?.constructor;
    if (!BUILT_IN.includes(type)) {
      const name = [...classes].find(([, known]) => known === type)?.[0];
      if (!name) throw unstorable(`a ${type?.name}`);
      instances.push([each, name]);
    }
    const children =
      each instanceof Map || each instanceof Set ? [...each.keys(), ...each.values()] : Object.values(each);
    for (const child of children) reached.add(child);
  }
  return `${FORMAT_VERSION}:${serialize({ value, instances }).toString('base64')}`;
}

export function decode(stored: string): unknown {
  const [version, data = ''] = stored.split(':');
  if (Number(version) !== FORMAT_VERSION)
    throw new StoreError(`This state was stored in format ${version}, which this server cannot read.`);
  const { value, instances } = deserialize(Buffer.from(data, 'base64')) as {
    value: unknown;
    instances: [object, string][];
  };
  for (const [instance, name] of instances) {
    const type = classes.get(name);
    if (!type) throw new StoreError(`This state holds a ${name}, which this server does not know.`);
    Object.setPrototypeOf(instance, type.prototype);
  }
  return value;
}

function unstorable(what: string): Error {
  return new StoreError(
    `The call ran, but its state holds ${what}, which cannot be stored. The state is as it was before.`,
    'ran',
  );
}
