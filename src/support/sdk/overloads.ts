// Sorts the optional arguments of SDK 1's tool() and prompt() into a configuration, by the rules that SDK 1 used.

export function toolConfig(...given: unknown[]): any {
  const description = typeof given[0] === 'string' ? given.shift() : undefined;
  const inputSchema = isShape(given[0]) ? given.shift() : undefined;
  return { description, inputSchema, annotations: given[0] };
}

export function promptConfig(...given: unknown[]): any {
  const description = typeof given[0] === 'string' ? given.shift() : undefined;
  return { description, argsSchema: given[0] };
}

/** Annotations hold only strings and booleans. */
function isShape(value: unknown): boolean {
  return (
    typeof value === 'object' && value !== null && Object.values(value).every((field) => typeof field === 'object')
  );
}
