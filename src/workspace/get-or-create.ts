/** The value at a key, made on first use. */
export function getOrCreate<K, V>(map: Map<K, V>, key: K, make: () => NoInfer<V>): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key)!;
}
