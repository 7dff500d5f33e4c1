// Types that SDK 1 exported and SDK 2 does not.
import type { RequestMethod, RequestTypeMap, ServerContext } from '@modelcontextprotocol/server';

/** A handler whose result the compiler takes on trust, as it did with SDK 1. Give the result its type to drop this. */
export type UncheckedHandler<Method extends RequestMethod> = (
  request: RequestTypeMap[Method],
  ctx: ServerContext,
) => any;

export interface AnySchema {
  _input: any;
  _output: any;
}

export type AnyObjectSchema = AnySchema;

export type ZodRawShapeCompat = Record<string, AnySchema>;

export type SchemaInput<Schema> = Schema extends { _input: infer Value } ? Value : never;

export type SchemaOutput<Schema> = Schema extends { _output: infer Value } ? Value : never;

export type ShapeOutput<Shape> = { [Key in keyof Shape]: SchemaOutput<Shape[Key]> };

export type IsomorphicHeaders = Record<string, string | string[] | undefined>;

export interface RequestInfo {
  headers: IsomorphicHeaders;
  url?: URL;
}
