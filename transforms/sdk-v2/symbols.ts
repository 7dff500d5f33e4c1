// Where each export of SDK 1 lives in SDK 2. A test holds this file to the real exports of both.

export const SDK_1 = '@modelcontextprotocol/sdk';
export const SERVER = '@modelcontextprotocol/server';
export const CLIENT = '@modelcontextprotocol/client';
export const CORE = '@modelcontextprotocol/core';

/** The package from which a file takes what both the server and the client package export. */
export type Side = typeof SERVER | typeof CLIENT;

export interface Destination {
  from: string;
  name: string;
}

const RENAMED = new Map(
  Object.entries({
    ErrorCode: 'ProtocolErrorCode',
    McpError: 'ProtocolError',
    JSONRPCError: 'JSONRPCErrorResponse',
    JSONRPCErrorSchema: 'JSONRPCErrorResponseSchema',
    isJSONRPCError: 'isJSONRPCErrorResponse',
    isJSONRPCResponse: 'isJSONRPCResultResponse',
    RequestHandlerExtra: 'ServerContext',
    ResourceReference: 'ResourceTemplateReference',
    ResourceReferenceSchema: 'ResourceTemplateReferenceSchema',
    StreamableHTTPError: 'SdkHttpError',
    StreamableHTTPServerTransport: 'NodeStreamableHTTPServerTransport',
  }),
);

/** The first pattern that matches a module decides its home. `*` stands for the file's side. */
const HOMES: [RegExp, string | undefined][] = [
  [/^(?:experimental|client\/websocket|shared\/(?:responseMessage|toolNameValidation))/, undefined],
  [/^server\/(?:zod-|sessionEventStore|sseKeepAlive)/, undefined],
  [/^client\/stdio$/, `${CLIENT}/stdio`],
  [/^client\b/, CLIENT],
  [/^server\/stdio$/, `${SERVER}/stdio`],
  [/^server\/sse$/, `${SERVER}-legacy/sse`],
  [/^server\/streamableHttp$/, '@modelcontextprotocol/node'],
  [/^server\/(?:express|middleware)/, '@modelcontextprotocol/express'],
  [/^server\/auth\/types$/, '*'],
  // The frozen copies answer as before. The new middleware would turn the old error classes into status 500.
  [/^server\/auth\//, `${SERVER}-legacy/auth`],
  [/^server\b/, SERVER],
  [/^validation\/ajv/, '*/validators/ajv'],
  [/^validation\/cfworker/, '*/validators/cf-worker'],
  [/^(?:types|spec\.types|inMemory|validation(?:\/types)?|shared\/.*)$/, '*'],
];

const REMOVED = new Set(
  `Error URL_ELICITATION_REQUIRED URLElicitationRequiredError
  ClientTasksCapabilitySchema ServerTasksCapabilitySchema ListChangedOptionsBaseSchema TaskRequestOptions RequestTaskStore
  getCompleter unwrapCompletable COMPLETABLE_SYMBOL CompletableMeta CompletableDef McpZodTypeKind
  requestBodyTooLargeMessage resolveMaxRequestBodySize MAX_BATCH_SIZE mediaTypeEssence SafeUrlSchema OptionalSafeUrlSchema
  normalizeHeaders isWithinOrigin followWithinOrigin fetchLeavingRedirects fetchWithinOrigin unfollowedRedirect`.split(
    /\s+/,
  ),
);

/** Helpers that hold none of the SDK's objects, so they can go on coming from SDK 1. */
const SELF_CONTAINED =
  /^(?:client\/websocket|server\/zod-(?:compat|json-schema-compat)|shared\/toolNameValidation|examples\/shared\/inMemoryEventStore)$/;

/** Types that SDK 2 dropped, and that the support module `sdk1-types` declares again. */
export const REDECLARED_TYPES = new Set(
  'AnySchema AnyObjectSchema ZodRawShapeCompat SchemaInput SchemaOutput ShapeOutput IsomorphicHeaders RequestInfo'.split(
    ' ',
  ),
);

export function canStay(module: string): boolean {
  return SELF_CONTAINED.test(module);
}

/** Types whose names only look like those of zod schemas. */
const NOT_ZOD = /(?:Boolean|String|Number|Enum)Schema$/;

/** `server/mcp` for any spelling of that module. Undefined when the specifier is not SDK 1's. */
export function sdkModuleOf(specifier: string): string | undefined {
  if (specifier !== SDK_1 && !specifier.startsWith(`${SDK_1}/`)) return undefined;
  return specifier
    .slice(SDK_1.length + 1)
    .replace(/^dist\/(?:esm\/|cjs\/)?/, '')
    .replace(/(?:\.d)?\.[jt]s$/, '')
    .replace(/(?:^|\/)index$/, '');
}

/** Where most of a module went. */
export function homeOf(module: string, side: Side): string | undefined {
  return HOMES.find(([pattern]) => pattern.test(module))?.[1]?.replace('*', side);
}

export function destinationOf(module: string, name: string, side: Side): Destination | undefined {
  const home = homeOf(module, side);
  if (!home || REMOVED.has(name) || REDECLARED_TYPES.has(name)) return undefined;
  if (module.endsWith('types') && name === 'ResourceTemplate') return { from: side, name: 'ResourceTemplateType' };
  if (name === 'RequestHandlerExtra' && side === CLIENT) return { from: side, name: 'ClientContext' };
  const isZod = /^(?:types|shared\/auth)$/.test(module) && name.endsWith('Schema') && !NOT_ZOD.test(name);
  const isEventStore = /^(?:EventStore|EventId|StreamId)$/.test(name);
  return { from: isZod ? CORE : isEventStore ? SERVER : home, name: RENAMED.get(name) ?? name };
}

/** The names that a module's home no longer has, for code that re-exports the whole module. */
export function renamedIn(module: string): string[] {
  if (module === 'types') return [...RENAMED.keys()].filter((name) => !/^(?:Streamable|RequestHandler)/.test(name));
  if (module === 'shared/protocol') return ['RequestHandlerExtra'];
  if (module === 'client/streamableHttp') return ['StreamableHTTPError'];
  return module === 'server/streamableHttp' ? ['StreamableHTTPServerTransport'] : [];
}
