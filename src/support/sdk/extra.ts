// For code that expects a handler's context in the flat form that SDK 1 called `extra`.
import type { AuthInfo, ServerContext } from '@modelcontextprotocol/server';

type Call = ServerContext['mcpReq'];

interface RequestInfo {
  headers: Record<string, string | string[] | undefined>;
  url?: URL;
}

interface Extra {
  signal: AbortSignal;
  requestId: Call['id'];
  _meta?: NonNullable<Call['_meta']>;
  sendRequest: Call['send'];
  sendNotification: Call['notify'];
  authInfo?: AuthInfo;
  requestInfo?: RequestInfo;
}

/** The HTTP request behind a call, with its headers as a plain object. */
export function requestInfoOf(ctx: Pick<ServerContext, 'http'> | undefined): RequestInfo | undefined {
  const request = ctx?.http?.req;
  if (!request) return undefined;
  const headers: Record<string, string> = {};
  request.headers.forEach((value, name) => (headers[name] = value));
  return { headers, url: new URL(request.url) };
}

/** The context, with its members also under their old names. */
export function withExtra<Context extends ServerContext | undefined>(ctx: Context): Context & Extra {
  const extra = ctx && {
    ...ctx,
    signal: ctx.mcpReq.signal,
    requestId: ctx.mcpReq.id,
    _meta: ctx.mcpReq._meta,
    sendRequest: ctx.mcpReq.send,
    sendNotification: ctx.mcpReq.notify,
    authInfo: ctx.http?.authInfo,
    requestInfo: requestInfoOf(ctx),
  };
  return extra as Context & Extra;
}
