// SDK 2 wants a schema where SDK 1 also took a shape such as `{ name: z.string() }`.
import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { type ZodType, type output, object } from 'zod';

/** What `fromShape` makes of a shape. A schema keeps its meaning. */
export type FromShape<Source> = Source extends undefined
  ? undefined
  : StandardSchemaWithJSON<
      unknown,
      Source extends { _zod: { output: unknown } } ? output<Source> : { [Key in keyof Source]: output<Source[Key]> }
    >;

type WithShapes<Config> = {
  [Key in keyof Config]: Key extends `${string}Schema` ? FromShape<Config[Key]> : Config[Key];
};

export function fromShape<Source>(source: Source): FromShape<Source> {
  const isShape = typeof source === 'object' && source !== null && !('~standard' in source);
  const schema: unknown = isShape ? object(source as Record<string, ZodType>) : source;
  return schema as FromShape<Source>;
}

/** SDK 1 listed no arguments for a schema that is no object, such as a union. Some clients refuse `anyOf` at the top. */
export function unlisted<Schema extends { '~standard': object }>(schema: Schema): Schema {
  const empty = (): object => ({ type: 'object', properties: {} });
  const standard = { ...schema['~standard'], jsonSchema: { input: empty, output: empty } };
  return Object.create(schema, { '~standard': { value: standard } });
}

/** Converts the shapes in the configuration of a tool or a prompt. */
export function withShapes<Config extends object>(config: Config): WithShapes<Config> {
  const entries = Object.entries(config).map(([key, value]) => [
    key,
    key.endsWith('Schema') ? fromShape(value) : value,
  ]);
  return Object.fromEntries(entries);
}
