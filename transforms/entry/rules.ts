import { type Report, reportAt } from '../../src/edit/report.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';

const BY_HAND =
  'Build the server in a function, and connect it in the route after the checks. Or write the 2026 branch by hand, as the page of the entry transform shows.';

/** Ends the rewrite of one entry point, where it cannot be sure. */
export class NotConverted extends Error {
  readonly report: Report;

  constructor(node: ts.Node, why: string, fix = BY_HAND) {
    super(why);
    this.report = reportAt(node, {
      rule: 'entry-not-converted',
      severity: 'blocker',
      message: `This entry point cannot be opened to 2026 clients: ${why}.`,
      fix,
      page: 'basic/transports',
    });
  }
}

export function noServer(transport: ts.Node): Report {
  return new NotConverted(
    transport,
    'no server of this project is connected to the transport',
    'If another package builds the server, upgrade it. A proxy must pass on server/discover, and the new headers.',
  ).report;
}

export function stays2025(node: ts.Node): Report {
  return reportAt(node, {
    rule: 'serves-only-2025',
    severity: 'note',
    message: 'This entry point serves only 2025 clients.',
    fix: 'Apply the entry transform, with the changes that it needs.',
    page: 'basic/versioning',
  });
}

export function otherTransport(node: ts.Node): Report {
  return reportAt(node, {
    rule: 'other-transport',
    severity: 'warning',
    message: "This transport is not one of the SDK's, or could not be traced, so it goes on serving only 2025 clients.",
    fix: 'For a stream of messages, use serveStdio(factory, { transport }). For HTTP, use createMcpHandler(factory).',
    page: 'basic/transports',
  });
}

export function singleSession(node: ts.Node): Report {
  return reportAt(node, {
    rule: 'single-session',
    severity: 'warning',
    message:
      'This transport lets one client into the process. Any number of 2026 clients can come, and they share its state.',
    fix: 'If the process holds state of one client, such as a chosen account, pass that in the arguments of each call.',
    page: 'basic/transports/streamable-http',
  });
}
