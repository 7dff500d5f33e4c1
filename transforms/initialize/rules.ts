import { type Report, reportAt } from '../../src/edit/report.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';

const page = 'basic/versioning';

export function stillThere(node: ts.Node): Report {
  return reportAt(node, {
    rule: 'needs-initialize',
    severity: 'blocker',
    message: 'This depends on initialize, which a 2026 client never sends.',
    fix: 'Apply the initialize transform.',
    page,
  });
}

export function unclear(node: ts.Node, why: string): Report {
  return reportAt(node, {
    rule: 'initialize-not-converted',
    severity: 'blocker',
    message: `A 2026 client never sends initialize, and this cannot be done for it in another way: ${why}.`,
    fix: "Do it in the handlers that need it, from the request's own envelope (ctx.mcpReq.envelope).",
    page,
  });
}

export function sharedClientFact(node: ts.Node): Report {
  return reportAt(node, {
    rule: 'shared-client-fact',
    severity: 'warning',
    message:
      "What one client said of itself is kept here for all HTTP clients. It is set again before each 2026 request, but concurrent requests can still see each other's.",
    fix: 'Call clientInfo(server) or clientCapabilities(server) where the value is needed.',
    page,
  });
}
