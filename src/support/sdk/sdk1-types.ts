// Types that SDK 1 exported and SDK 2 does not.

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
