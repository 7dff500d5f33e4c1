// SDK 1 threw an McpError with a number when a request timed out or its connection closed. SDK 2 throws an SdkError
// with a string. This module lets code that tests for the old errors go on finding them.
import { ProtocolError, ProtocolErrorCode, type Server } from '@modelcontextprotocol/server';

/** The two codes that left `ErrorCode`. */
export const LocalErrorCode = { ConnectionClosed: -32000, RequestTimeout: -32001 };

/** `ErrorCode` with those two, for code that looks a name or a number up in it. */
export const Sdk1ErrorCode = Object.assign({}, ProtocolErrorCode, LocalErrorCode, {
  [LocalErrorCode.ConnectionClosed]: 'ConnectionClosed',
  [LocalErrorCode.RequestTimeout]: 'RequestTimeout',
});

interface Failure {
  name?: string;
  code?: unknown;
  status?: number;
  message?: string;
  data?: unknown;
}

function localCodeOf(error: unknown): number | undefined {
  const { name, code } = (error ?? {}) as Failure;
  if (name !== 'SdkError') return undefined;
  if (code === 'CONNECTION_CLOSED') return LocalErrorCode.ConnectionClosed;
  return code === 'REQUEST_TIMEOUT' ? LocalErrorCode.RequestTimeout : undefined;
}

/** In place of `error instanceof McpError`, which also held for a timeout and for a closed connection. */
export function isProtocolError(error: unknown): error is ProtocolError {
  return error instanceof ProtocolError || localCodeOf(error) !== undefined;
}

/** An error of the SDK with the `code`, `name` and `message` that SDK 1 gave it. Anything else stays as it is. */
export function asSdk1Error<Thrown>(error: Thrown): Thrown {
  const { name, code, status, message } = (error ?? {}) as Failure;
  const view = (members: object): Thrown => Object.assign(Object.create(error as object), members);
  if (name === 'SdkHttpError')
    return view({
      code: status,
      message: `Streamable HTTP error: ${message}`,
      constructor: { name: 'StreamableHTTPError' },
    });
  if (!isProtocolError(error)) return error;
  const number = localCodeOf(error) ?? code;
  const isSdks = (each: string | undefined): boolean => each === 'ProtocolError' || each === 'SdkError';
  return view({
    code: number,
    message: `MCP error ${number}: ${message}`,
    ...(isSdks(name) && { name: 'McpError' }),
    ...(isSdks(error.constructor.name) && { constructor: { name: 'McpError' } }),
  });
}

/** A timeout that a handler lets through goes on reaching the client by its number, and not as an internal error. */
export function keepErrorCodes<Target extends Server>(server: Target): Target {
  const lists = ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list'];
  for (const method of ['tools/call', 'prompts/get', 'resources/read', 'completion/complete', ...lists]) {
    server.use?.(method, (request, context, next) =>
      next(request, context).catch((error: Error & Failure) => {
        const code = localCodeOf(error);
        throw code === undefined ? error : new ProtocolError(code, error.message, error.data);
      }),
    );
  }
  return server;
}
