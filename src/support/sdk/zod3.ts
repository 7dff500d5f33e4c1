// SDK 2 lists a schema only if it can describe itself as JSON Schema, which those of zod 3 cannot.
// This module converts them as SDK 1 did. It can go once the project is on zod 4.2 or later.
import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { zodToJsonSchema } from 'zod-to-json-schema';
import { object as objectV3 } from 'zod/v3';
import { object as objectV4, toJSONSchema } from 'zod/v4';

type Output<Schema> = Schema extends { _output: infer Value } ? Value : unknown;

/** What `fromZod3` makes of a schema, or of a shape such as `{ name: z.string() }`. */
export type FromZod3<Source> = Source extends undefined
  ? undefined
  : StandardSchemaWithJSON<
      unknown,
      Source extends { _output: unknown; safeParse: unknown }
        ? Output<Source>
        : { [Key in keyof Source]: Output<Source[Key]> }
    >;

type WithZod3<Config> = {
  [Key in keyof Config]: Key extends `${string}Schema` ? FromZod3<Config[Key]> : Config[Key];
};

/** zod's own types differ from release to release, and can be too deep for the compiler to compare. */
type Convert = (source: any, options?: any) => unknown;

interface Schema {
  shape?: object;
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: { issues: unknown } }>;
}

export function fromZod3<Source>(source: Source): FromZod3<Source> {
  return (source && convert(source)) as FromZod3<Source>;
}

/** Converts the schemas in the configuration of a tool or a prompt. */
export function withZod3<Config extends object>(config: Config): WithZod3<Config> {
  const entries = Object.entries(config).map(([key, value]) => [key, key.endsWith('Schema') ? fromZod3(value) : value]);
  return Object.fromEntries(entries);
}

function convert(source: object): object {
  if ('~standard' in source && !('safeParseAsync' in source)) return source;
  const schema = ('safeParseAsync' in source ? source : fromShape(source)) as Schema;
  const describe = (io: 'input' | 'output'): unknown =>
    '_zod' in schema
      ? (toJSONSchema as Convert)(schema, { target: 'draft-7', io })
      : (zodToJsonSchema as Convert)(schema, { strictUnions: true, pipeStrategy: io });
  const validate = async (value: unknown): Promise<object> => {
    const { data, error } = await schema.safeParseAsync(value);
    return error ? { issues: error.issues } : { value: data };
  };
  return {
    // The SDK looks here for the arguments that can be completed.
    shape: schema.shape,
    '~standard': {
      version: 1,
      vendor: 'zod',
      validate,
      // SDK 1 listed no arguments for a union or a refinement, and some clients refuse `anyOf` at the top.
      jsonSchema: {
        input: () => (schema.shape ? describe('input') : { type: 'object', properties: {} }),
        output: () => describe('output'),
      },
    },
  };
}

function fromShape(shape: object): unknown {
  const object: Convert = Object.values(shape).some((field) => '_zod' in field) ? objectV4 : objectV3;
  return object(shape);
}
