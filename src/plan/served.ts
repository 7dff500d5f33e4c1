import { isStdio } from '../model/hand-rolled/entries.js';
import { bareEntries, endpointsOf, introductions } from '../model/hand-rolled/servers.js';
import type { Model } from '../model/model.js';
import type { Plan } from './types.js';

type Verdict = Pick<Plan, 'serves' | 'transports'>;

const OPENS_TO_2026 = /\b(?:serveStdio|serveModern|serveModernRequest|createMcpHandler)\)?\(/;
const REFUSES_2025 = /\blegacy: ['"]reject['"]|\bserveModern(?:Request)?\(/;
const KEEPS_2025 = /\bnew [\w.]*(?:Stdio|SSE|StreamableHTTP)ServerTransport\(|\bis(?:Legacy|Modern)Request\(/;
const STDIO = /\bserveStdio\)?\(|StdioServerTransport\(|process\.stdin\b/;
const HTTP = /(?:HTTP|SSE)ServerTransport\(|\bserveModern|\bcreateMcpHandler\(|\.listen\(/;

/** The verdict for the summary, read off the entry points in the result. */
export function servedBy(model: Model): Verdict {
  const verdicts = [servedByHand(model), ...(model.mentions(/@modelcontextprotocol\//) ? [servedBySdk(model)] : [])];
  return {
    serves: [...new Set(verdicts.flatMap(({ serves }) => serves))].sort(),
    transports: [...new Set(verdicts.flatMap(({ transports }) => transports))].sort().reverse(),
  };
}

function servedByHand(model: Model): Verdict {
  const endpoints = endpointsOf(model);
  const openings = endpoints.map(({ installed }) => installed.get('serve2026'));
  const bare = introductions(model).filter((branch) => !endpoints.some(({ branches }) => branches.includes(branch)));
  const is2025 = bare.length > 0 || openings.some((call) => !REFUSES_2025.test(call?.getText() ?? ''));
  const speaksItself = bareEntries(model).some(({ branches }) =>
    branches.some(({ name }) => name === 'server/discover'),
  );
  const is2026 = openings.some(Boolean) || (speaksItself && model.hasCode(/\bresultType\b/));
  return {
    serves: [...(is2025 ? ['2025-11-25' as const] : []), ...(is2026 ? ['2026-07-28' as const] : [])],
    transports: [...endpoints, ...bareEntries(model)].map(({ wrapper }) => (isStdio(wrapper) ? 'stdio' : 'http')),
  };
}

function servedBySdk(model: Model): Verdict {
  const has = (pattern: RegExp): boolean => model.hasCode(pattern);
  const is2026 = has(OPENS_TO_2026);
  const isServer = is2026 || has(KEEPS_2025);
  const is2025 = isServer && (!is2026 || has(KEEPS_2025) || !has(REFUSES_2025));
  return {
    serves: [...(is2025 ? ['2025-11-25' as const] : []), ...(is2026 ? ['2026-07-28' as const] : [])],
    transports: isServer ? [...(has(STDIO) ? ['stdio' as const] : []), ...(has(HTTP) ? ['http' as const] : [])] : [],
  };
}
