// SDK 1 listed a prompt's arguments field by field. SDK 2 goes through JSON Schema, which has no form for a date and
// another idea of what is required, and it looks for a completer in another place.
import { isCompletable } from '@modelcontextprotocol/server';

interface Field {
  description?: string;
  _zod?: { def: { type: string } };
  isOptional?(): boolean;
  optional?(): Field;
}

/** An object schema of zod that SDK 2 lists and completes as SDK 1 did. It checks its arguments as before. */
export function promptArguments<Schema>(schema: Schema): Schema {
  const { shape, '~standard': standard } = (schema ?? {}) as { shape?: Record<string, Field>; '~standard'?: object };
  if (!shape) return schema;
  const fields = Object.entries(shape);
  const isOptional = (field: Field): boolean | undefined =>
    field._zod ? field._zod.def.type === 'optional' : field.isOptional?.();
  const listed = {
    type: 'object',
    properties: Object.fromEntries(fields.map(([name, { description }]) => [name, { description }])),
    required: fields.filter(([, field]) => !isOptional(field)).map(([name]) => name),
  };
  // The SDK takes one optional off a field of zod 4 before it looks for the completer.
  const completed = fields.map(([name, field]) => [
    name,
    (field._zod && isCompletable(field) && field.optional?.()) || field,
  ]);
  const jsonSchema = { input: () => listed, output: () => listed };
  return { shape: Object.fromEntries(completed), '~standard': { ...standard, jsonSchema } } as Schema;
}

/** As `promptArguments`, for the schema in the configuration of a prompt. */
export function withPromptArguments<Config extends object>(config: Config): Config {
  return 'argsSchema' in config ? { ...config, argsSchema: promptArguments(config.argsSchema) } : config;
}
