// SDK 1 keyed a handler by the zod schema of its whole message. SDK 2 wants a method name and a schema of the params.
import type { StandardSchemaV1 } from '@modelcontextprotocol/server';

type Output<Schema> = Schema extends { _output: infer Value } ? Value : any;

interface MessageSchema {
  shape: { method: { value: string } };
  safeParse(value: unknown): { data?: unknown; error?: { issues: StandardSchemaV1.Issue[] } };
}

export function methodOf(schema: unknown): string {
  return (schema as MessageSchema).shape.method.value;
}

/** Has the SDK check the whole message against the schema, and give that to the handler as before. */
export function wholeMessage<Schema>(schema: Schema): { params: StandardSchemaV1<unknown, Output<Schema>> } {
  const method = methodOf(schema);
  const validate = (params: unknown): StandardSchemaV1.Result<Output<Schema>> => {
    let result = (schema as MessageSchema).safeParse({ method, params });
    // The SDK passes an empty object where the message had no params at all.
    if (result.error && Object.keys(params as object).length === 0) {
      const without = (schema as MessageSchema).safeParse({ method });
      if (!without.error) result = without;
    }
    return result.error ? { issues: result.error.issues } : { value: result.data as Output<Schema> };
  };
  return { params: { '~standard': { version: 1, vendor: 'zod', validate } } };
}
