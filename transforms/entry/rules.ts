import type { ts } from '../../src/analysis/syntax/typescript.js';
import { type Wording, defineRule } from '../../src/edit/rule.js';
import type { StopReason } from '../../src/model/entries/stops.js';

const MAX_QUOTE = 60;
const VOUCH = 'put `// mcp-stateless-neutral` above the statement';

function quote(node: ts.Node): string {
  const text = node.getText().replace(/\s+/g, ' ');
  return `\`${text.length > MAX_QUOTE ? `${text.slice(0, MAX_QUOTE)}…` : text}\``;
}

/** `what` goes on from the quoted code. */
function stop(what: string, fix: string): (node: ts.Node) => Wording {
  return (node) => ({ message: `${quote(node)} ${what}.`, fix });
}

const STOPS: Record<StopReason, (node: ts.Node) => Wording> = {
  readsSession: stop(
    'depends on the session, in code that a 2026 request would run without one',
    'Decide from the credentials of each request. Hand the caller to tools in req.auth, not under the session id.',
  ),
  readsMethod: stop(
    'tells requests apart by their MCP method or body. A 2026 client sends no initialize, and may send a call several times',
    "Apply this to every request, or move it into the tools' handlers.",
  ),
  readsVersion: stop(
    'depends on the protocol version, which is another for a 2026 client',
    'Remove this check. The SDK refuses the versions that it does not speak.',
  ),
  readsPath: stop(
    'depends on the path, the HTTP method or the Accept header, so it may not cover a new POST route',
    'Pass this middleware to the routes that it guards, and remove the test from it.',
  ),
  rewritesPath: stop(
    'changes the path of a request, so the middleware that it passes on its way to the route cannot be told',
    `Give the route each of its paths, as in app.post(['/mcp', '/'], …). Or, if it treats every MCP request alike, ${VOUCH}.`,
  ),
  unknownFramework: stop(
    'gives the route to a package that the tool does not know, so no middleware that runs before the route was read',
    `Read all of that middleware, your own too. If none checks only initialize or trusts a session header, ${VOUCH}.`,
  ),
  unseenMiddleware: stop(
    'is, or may add, middleware whose code cannot be read, so it may depend on the session or the MCP method',
    `If it treats every MCP request alike, ${VOUCH}.`,
  ),
  requestEscapes: stop(
    'hands the request to code that cannot be followed, which may read the session or the MCP method',
    `Pass only what it needs, such as a header. Or, if it treats every MCP request alike, ${VOUCH}.`,
  ),
  skippedCheck: stop(
    'is a check inside the session code, which a 2026 request would skip',
    'Make it a check of its own, above the session code or in middleware, so that every request passes it.',
  ),
  sessionCap: stop(
    'limits the number of sessions. A 2026 client opens none, so any number of those could come',
    `If the limit only bounds the memory that sessions take, ${VOUCH}.`,
  ),
  watchesSessions: stop(
    'acts on which sessions there are, and a 2026 client is never among them',
    `Count requests in middleware instead. Or, if only 2025 clients are concerned, ${VOUCH}.`,
  ),
  skippedWork: stop(
    'is part of the session code, which a 2026 request would skip, and is not known to be needed only for sessions',
    'Move it above the session code or into middleware if every request needs it. Otherwise remove it.',
  ),
  mayBeMissing: stop(
    'may be missing from a request. The session code then fails, and so refuses a caller whom the 2026 branch would let in',
    'Refuse such a request above the session code. Or, if it may come in, read the value with ?. here.',
  ),
  sessionHook: stop(
    'runs when a session opens, idles or closes, and a 2026 client has no session',
    'Keep only the table of transports and logs in the hooks. Do the rest for each request, or in the tools.',
  ),
  interceptsTransport: stop(
    'changes or watches the transport, which a 2026 request does not pass through',
    'Use the transport as the SDK makes it. Watch messages with server.use(method, middleware).',
  ),
  transportOptions: stop(
    'gives the transport settings that the 2026 branch needs too, and they cannot be named there',
    'Put the Host, Origin and size settings in one constant above the route, and spread it into each transport.',
  ),
  buildOutOfReach: stop(
    'is needed to build the server, and cannot be had outside the session code',
    'Build the server in one function that takes only values of the request, and call it in the route.',
  ),
  buildHasEffects: stop(
    'runs once for each session, would run for every 2026 request, and may have an effect',
    'Do it once at start-up, or in the tools that need it. If the call only reads, put `// mcp-stateless: reads` above it.',
  ),
  severalBuilds: stop(
    'connects a second server in the same session code, so it is not clear which one a 2026 request gets',
    'Move the choice into one function that returns the server, and connect that once.',
  ),
  endsWithClient: stop(
    'acts when the client leaves, and a server is closed after every 2026 request',
    "Move this to the process's own shutdown, such as a SIGTERM handler.",
  ),
  oneClient: stop(
    'lets only one client into the process, since it has one session. Any number of 2026 clients could come',
    'If any number may come, make a transport and a server for each session, or set sessionIdGenerator to undefined.',
  ),
  noRoute: stop(
    'serves clients, but no route was found that both connects a server and hands it the request',
    'Call connect() and handleRequest() in the function that handles the POST, or in helpers that it calls.',
  ),
  noPlaceForRoute: stop(
    'belongs to HTTP+SSE routes beside which no POST /mcp with the same middleware can be written',
    'Mount the stream and its messages side by side on one Express app, with named middleware. Or add a Streamable HTTP route.',
  ),
};

export const BRIDGED_ENTRY = defineRule({
  id: 'bridged-entry',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'An entry point has code that the stateless rewrite cannot account for.',
  page: 'basic/transports',
  reasons: {
    ...STOPS,
    ownTransport: {
      message: 'This transport speaks Streamable HTTP by itself, and knows only 2025.',
      fix: "Use the SDK's StreamableHTTPServerTransport in its place.",
    },
    noServer: {
      message: 'No server of this project is connected to this transport.',
      fix: 'If another package builds the server, upgrade it. A proxy must pass on server/discover, and the new headers.',
    },
  },
});

export const SKIPPED_REFUSAL = defineRule({
  id: 'skipped-refusal',
  severity: 'blocker',
  summary: 'A 2026 branch that is already there skips code which could refuse a request.',
  page: 'basic/authorization',
  reasons: {
    inSessionCode: stop(
      'could refuse a 2025 request, and the 2026 branch does not run it',
      'Move it above the 2026 branch. Or delete the branch and run the tool again, which keeps it for both eras.',
    ),
    inMiddleware: stop(
      'decides by the session or the MCP method whether to refuse a request, so a 2026 request may get past it',
      'Apply the check to every request. Or delete the 2026 branch and run the tool again, which keeps it for both eras.',
    ),
  },
});

export const SERVES_ONLY_2025 = defineRule({
  id: 'serves-only-2025',
  severity: 'note',
  summary: 'An entry point was not opened to 2026 clients, since `entry` or a change that it needs was left out.',
  page: 'basic/versioning',
  reasons: {
    skipped: {
      message: 'This entry point serves only 2025 clients.',
      fix: 'Apply the entry transform, with the changes that it needs.',
    },
  },
});

export const OTHER_TRANSPORT = defineRule({
  id: 'other-transport',
  severity: 'warning',
  rewriteOnly: true,
  summary: "A server is connected to a transport that is not one of the SDK's.",
  page: 'basic/transports',
  reasons: {
    untraced: {
      message:
        "This transport is not one of the SDK's, or could not be traced, so it goes on serving only 2025 clients.",
      fix: 'For a stream of messages, use serveStdio(factory, { transport }). For HTTP, use createMcpHandler(factory).',
    },
  },
});
