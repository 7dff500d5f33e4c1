import type { Model } from '../model/model.js';
import type { Plan } from './types.js';

const OPENS_TO_2026 = /\b(?:serveStdio|serveModern|serveModernRequest|createMcpHandler|serve2026)\)?\(/;
const REFUSES_2025 = /\blegacy: ['"]reject['"]|\bserveModern(?:Request)?\(/;
const KEEPS_2025 = /\bnew [\w.]*(?:Stdio|SSE|StreamableHTTP)ServerTransport\(|\bis(?:Legacy|Modern)Request\(/;
const STDIO = /\bserveStdio\)?\(|StdioServerTransport\(|process\.stdin\b/;
const HTTP = /(?:HTTP|SSE)ServerTransport\(|\bserveModern|\bcreateMcpHandler\(|\.listen\(/;

/** The verdict for the summary, read off the entry points in the result. */
export function servedBy(model: Model): Pick<Plan, 'serves' | 'transports'> {
  const isServer = model.mentions(KEEPS_2025) || model.mentions(OPENS_TO_2026) || model.mentions(/['"]tools\/call['"]/);
  const is2026 = model.mentions(OPENS_TO_2026);
  const is2025 = isServer && (!is2026 || model.mentions(KEEPS_2025) || !model.mentions(REFUSES_2025));
  return {
    serves: [...(is2025 ? ['2025-11-25' as const] : []), ...(is2026 ? ['2026-07-28' as const] : [])],
    transports: isServer
      ? [...(model.mentions(STDIO) ? ['stdio' as const] : []), ...(model.mentions(HTTP) ? ['http' as const] : [])]
      : [],
  };
}
