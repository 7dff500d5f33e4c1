import { EventSourceParserStream } from 'eventsource-parser/stream';
import { isObject } from '../../workspace/is-object.js';
import { NoAnswer, within } from '../connect/no-answer.js';
import { displayUrl, inTurn, type Target } from '../connect/target.js';
import { asObject, parseJson, type JsonObject } from '../json.js';
import { CLIENT_CAPABILITIES, CLIENT_INFO, LEGACY_VERSION, MODERN_VERSION } from '../protocol.js';

export interface Request {
  method: string;
  params: JsonObject;
  headers: Record<string, string>;
}

export interface Reply {
  result?: JsonObject;
  error?: JsonObject;
  /** These two exist on HTTP only. */
  status?: number;
  sessionId?: string;
}

/** A connection without a client, since clients hide or repair the very fields that are checked. */
export interface Wire {
  send(request: Request): Promise<Reply>;
}

const EXCERPT_LENGTH = 200;
let lastId = 0;

/** On stdio each wire is a new process. On HTTP it goes round the replicas, or to `url` alone. */
export async function withWire<T>(target: Target, use: (wire: Wire) => Promise<T>, url?: string): Promise<T> {
  if (target.http) return use(httpWire(target, url ? [url] : target.http.urls));

  const server = target.start();
  const waiting = new Map<unknown, (reply: Reply) => void>();
  server.onMessage = (message) => {
    if (!('method' in message)) waiting.get(message.id)?.(replyIn(message));
  };
  const send = ({ method, params }: Request): Promise<Reply> => {
    const id = ++lastId;
    const reply = new Promise<Reply>((resolve) => waiting.set(id, resolve));
    server.send({ jsonrpc: '2.0', id, method, params });
    return within(target.timeoutMs, method, Promise.race([reply, server.ended]));
  };
  try {
    return await use({ send });
  } finally {
    await server.stop();
  }
}

function httpWire(target: Target, urls: readonly string[]): Wire {
  const next = inTurn(urls);
  return { send: (request) => within(target.timeoutMs, request.method, post(target, next(), request)) };
}

export function modernRequest(method: string, params: JsonObject = {}, version: string = MODERN_VERSION): Request {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': CLIENT_CAPABILITIES,
    'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
  };
  const name = typeof params.uri === 'string' ? { 'mcp-name': encodeHeader(params.uri) } : undefined;
  const headers = { 'mcp-protocol-version': version, 'mcp-method': method, ...name };
  return { method, params: { ...params, _meta }, headers };
}

export function initializeRequest(): Request {
  const params = { protocolVersion: LEGACY_VERSION, capabilities: {}, clientInfo: CLIENT_INFO };
  return { method: 'initialize', params, headers: {} };
}

export function describeReply({ error, status }: Reply): string {
  const body = error ? `error ${String(error.code)} (${String(error.message)})` : 'a result';
  return status === undefined ? body : `HTTP ${status} with ${body}`;
}

async function post(target: Target, url: string, request: Request): Promise<Reply> {
  const headers = new Headers(target.http?.headers);
  const own = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...request.headers };
  for (const [name, value] of Object.entries(own)) headers.set(name, value);
  const id = ++lastId;
  const body = JSON.stringify({ jsonrpc: '2.0', id, method: request.method, params: request.params });
  const response = await target.fetch(url, { method: 'POST', headers, body });

  const { status } = response;
  const isStream = response.headers.get('content-type')?.startsWith('text/event-stream');
  const text = isStream ? await firstResponseEvent(response) : await response.text();
  const message = asObject(parseJson(text));
  const reply = replyIn(message);
  if (status === 401 || status === 403 || !(reply.result || typeof reply.error?.code === 'number')) {
    const detail = response.headers.get('location') ?? text.replace(/\s+/g, ' ').trim().slice(0, EXCERPT_LENGTH);
    const hint = status === 401 ? '; pass credentials with --header' : '';
    throw new NoAnswer(`${displayUrl(url)} answered HTTP ${status} (${detail || 'no body'})${hint}`);
  }
  if (reply.result && message.id !== id) throw new Error('the answer to another request');
  return { ...reply, status, sessionId: response.headers.get('mcp-session-id') ?? undefined };
}

async function firstResponseEvent({ body }: Response): Promise<string> {
  const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()) ?? [];
  for await (const { data } of events) {
    const message = parseJson(data);
    if (isObject(message) && !('method' in message)) return data;
  }
  return '';
}

function replyIn({ result, error }: JsonObject): Reply {
  return { result: isObject(result) ? result : undefined, error: isObject(error) ? error : undefined };
}

function encodeHeader(value: string): string {
  return /^[!-~]+$/.test(value) ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}
