import { attempt, judge, skip, type Rule } from '../check.js';
import { messageOf, within } from '../connect/no-answer.js';
import type { HttpAddress, Target } from '../connect/target.js';
import { asArray, asObject } from '../json.js';
import { ErrorCode, MODERN_VERSION } from '../protocol.js';
import type { Check } from '../types.js';
import { checkConcurrency } from './concurrency.js';
import { describeReply, initializeRequest, modernRequest, withWire, type Reply, type Request } from './wire.js';

const UNSUPPORTED_VERSION: Rule = {
  id: 'unsupported-version',
  title: 'an unsupported version is refused',
  expected: `error ${ErrorCode.unsupportedVersion} that lists the supported versions (status 400 on HTTP)`,
  transform: 'entry',
};
const HEADER_MISMATCH: Rule = {
  id: 'header-mismatch',
  title: 'a header that differs from the body is refused',
  expected: `HTTP 400 with error ${ErrorCode.headerMismatch}`,
  transform: 'entry',
};
const CORS: Rule = {
  id: 'cors',
  title: 'CORS allows the 2026 headers',
  expected: 'MCP-Protocol-Version, Mcp-Method and Mcp-Name in Access-Control-Allow-Headers',
  transform: 'cors',
};
const FALLBACK: Rule = {
  id: 'fallback',
  title: 'initialize works after server/discover on one pipe',
  expected: 'a 2025 session, from a newly built server',
  transform: 'entry',
};
const LEGACY_REFUSED: Rule = {
  id: '2025-refused',
  title: 'a 2025 client is refused',
  expected: `error ${ErrorCode.unsupportedVersion}`,
  transform: 'retire-2025',
};

const FUTURE_VERSION = '2099-01-01';
const ROUTING_HEADERS = ['mcp-protocol-version', 'mcp-method', 'mcp-name'];

/** Checks how requests are let in or turned away. */
export async function checkServing(target: Target): Promise<Check[]> {
  const checks = [await checkUnsupportedVersion(target)];
  if (!target.http) return checks;
  return [
    ...checks,
    await checkHeaderMismatch(target),
    await checkConcurrency(target),
    await checkCors(target, target.http).catch((error) => judge(CORS, messageOf(error))),
  ];
}

export function checkFallback(target: Target): Promise<Check> {
  return attempt(FALLBACK, () =>
    withWire(target, async (wire) => {
      await wire.send(modernRequest('server/discover'));
      const opened = await wire.send(initializeRequest());
      if (!opened.result) return describeReply(opened);
      return opened.result.protocolVersion === MODERN_VERSION ? `protocol version ${MODERN_VERSION}` : undefined;
    }),
  );
}

export function checkLegacyRefused(target: Target): Promise<Check> {
  return attempt(LEGACY_REFUSED, async () => {
    const reply = await withWire(target, (wire) => wire.send(initializeRequest()), target.http?.legacyUrls[0]);
    return reply.error?.code === ErrorCode.unsupportedVersion ? undefined : describeReply(reply);
  });
}

function checkUnsupportedVersion(target: Target): Promise<Check> {
  return attempt(UNSUPPORTED_VERSION, async () => {
    const reply = await sendOne(target, modernRequest('server/discover', {}, FUTURE_VERSION));
    if (!isRefusal(reply, ErrorCode.unsupportedVersion)) return describeReply(reply);
    const supported = asArray(asObject(reply.error?.data).supported);
    return supported.includes(MODERN_VERSION) ? undefined : `no ${MODERN_VERSION} in the error's data.supported`;
  });
}

function checkHeaderMismatch(target: Target): Promise<Check> {
  return attempt(HEADER_MISMATCH, async () => {
    const cases: [Request, string, string][] = [
      [modernRequest('server/discover'), 'mcp-method', 'tools/list'],
      [modernRequest('server/discover'), 'mcp-protocol-version', FUTURE_VERSION],
    ];
    for (const [request, name, value] of cases) {
      const reply = await sendOne(target, { ...request, headers: { ...request.headers, [name]: value } });
      if (!isRefusal(reply, ErrorCode.headerMismatch)) return `${describeReply(reply)} for a wrong ${name}`;
    }
    return undefined;
  });
}

async function checkCors(target: Target, { urls: [url = ''], headers }: HttpAddress): Promise<Check> {
  const origin = new Headers(headers).get('origin') ?? new URL(url).origin;
  const asked = { 'access-control-request-method': 'POST', 'access-control-request-headers': ROUTING_HEADERS.join() };
  const preflight = target.fetch(url, { method: 'OPTIONS', headers: { origin, ...asked } });
  const response = await within(target.timeoutMs, 'a CORS preflight', preflight);
  await response.body?.cancel();
  if (!response.headers.has('access-control-allow-origin')) return skip(CORS, `no CORS for ${origin}`);

  const allowed = response.headers.get('access-control-allow-headers') ?? '';
  const names = allowed.toLowerCase().split(/\s*,\s*/);
  const holds = names.includes('*') || ROUTING_HEADERS.every((name) => names.includes(name));
  return judge(CORS, holds ? undefined : allowed || 'no such header');
}

function sendOne(target: Target, request: Request): Promise<Reply> {
  return withWire(target, (wire) => wire.send(request));
}

function isRefusal({ error, status = 400 }: Reply, code: number): boolean {
  return error?.code === code && status === 400;
}
