interface Table<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The value under a key of a Map or a WeakMap, which is made on first use. */
export function getOrCreate<K, V>(map: Table<K, V>, key: K, create: () => NoInfer<V>): V {
  let value = map.get(key);
  if (value === undefined && !map.has(key)) map.set(key, (value = create()));
  return value!;
}
