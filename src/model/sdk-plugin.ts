// What the analysis is told about the SDK and our support modules.
import type { Flow } from '../analysis/flow/flow.js';
import type { Plugin, Supply } from '../analysis/flow/plugin.js';
import { type Value, external, isExternal, valueOf } from '../analysis/flow/values.js';
import { supportModuleOf } from '../analysis/sources.js';
import { parametersOf } from '../analysis/syntax/calls.js';
import { type Invocation, calledName } from '../analysis/syntax/syntax.js';
import { CONTEXT_VALUE, type ContextSlot, TAKES_HANDLER, contextSlotsOf } from './sdk.js';

const SDK_PACKAGE =
  /^@modelcontextprotocol\/(?:sdk|server|server-legacy|client|core|node|express|hono|fastify)(?:\/|$)/;

/** A session id from a header or a transport's callback. Those on the SDK's objects have paths of their own. */
const SESSION_ID = external('sdk', 'Http.sessionId');

const FIRST = ['0 > result'];
const SECOND = ['1 > result'];

/** The support functions that return one of their arguments, or what it returns. */
const SUPPORT_MOVES = new Map(
  Object.entries({
    enableReplay: FIRST,
    newConnection: FIRST,
    beforeConnect: FIRST,
    withSessionData: FIRST,
    withExtra: FIRST,
    untilPause: FIRST,
    enableHandles: FIRST,
    enableIdempotency: FIRST,
    trackRequests: FIRST,
    unlessPaused: FIRST,
    inBranch: FIRST,
    clientKey: FIRST,
    handleOr: FIRST,
    keepingHooks: FIRST,
    replayWhereAllowed: FIRST,
    holdAsks: FIRST,
    routeMessages: FIRST,
    shareChanges: FIRST,
    keepErrorCodes: FIRST,
    enableTasks: FIRST,
    withTasks: FIRST,
    taskTool: ['0.createTask > result'],
    onceOn: SECOND,
    rememberOn: SECOND,
    keyedByClient: SECOND,
    sessionTable: SECOND,
    perConnection: ['0() > result'],
    remember: ['1() > result'],
    perClientObject: ['1() > result'],
    perClient: ['1() > result.value'],
  }),
);

/** These take a server and no code of the project's, so they run none of the methods that a subclass adds. */
const TAKES_ONLY_SERVER =
  /^(?:trackRequests|routeMessages|keepErrorCodes|holdAsks|enableReplay|replayWhereAllowed|connectStdio)$/;

export const SDK_PLUGIN: Plugin<Flow> = {
  moduleName(specifier) {
    const support = supportModuleOf(specifier);
    // These two support modules stand in for the SDK's own, in all that the analysis asks.
    return SDK_PACKAGE.test(specifier) || /^(?:stdio-transport|express-app)$/.test(support ?? '')
      ? 'sdk'
      : support && 'support';
  },
  valueOfType: ({ module, path }) =>
    module === 'sdk' && /^(?:RequestHandlerExtra|ServerContext)$/.test(path) ? CONTEXT_VALUE : undefined,
  resultOf({ module, path }, call) {
    if (module !== 'support') return undefined;
    return path === 'sessionKey' ? SESSION_ID : path === 'perClient' ? valueOf('cell', call) : undefined;
  },
  movesOf({ module, path }) {
    if (module === 'support') return SUPPORT_MOVES.get(path);
    return module.startsWith('@sentry/') && path === 'wrapMcpServerWithSentry' ? FIRST : undefined;
  },
  treatmentOf({ module, path }) {
    if (module === 'support' && TAKES_ONLY_SERVER.test(path)) return 'reads';
    return /^(?:sdk|support|zod(?:\/.*)?)$/.test(module) ? 'keeps' : undefined;
  },
  wellKnownKeys: {
    hint: /session/i,
    valueAt: (key) => (key.toLowerCase() === 'mcp-session-id' ? SESSION_ID : undefined),
  },
  suppliers: [
    { calls: /^createMcpHandler$/, suppliesOf: frameworkServers },
    { calls: /HTTPServerTransport$/, suppliesOf: sessionHooksOf },
    {
      calls: TAKES_HANDLER,
      suppliesOf: (flow, call) => contextSlotsOf(flow, call).map((slot) => handlerSupply(call, slot)),
    },
  ],
};

function handlerSupply(call: Invocation, { fn, index, bound, isGuess }: ContextSlot): Supply {
  const name = calledName(call) ?? '';
  const before = (position: number): Value | undefined => {
    if (position < bound) return undefined;
    if (name === 'setRequestHandler') return external('sdk', 'Request');
    const isUri = position === bound && /resource/i.test(name);
    return isUri ? external('global', 'URL()') : valueOf('data', parametersOf(fn)[position] ?? fn);
  };
  return { fn, isGuess, values: [...Array.from({ length: index }, (_, position) => before(position)), CONTEXT_VALUE] };
}

/** `mcp-handler` makes the server, and hands it to a callback. */
function frameworkServers(flow: Flow, call: Invocation): Supply[] {
  const isFramework = (value: Value): boolean =>
    ['mcp-handler', '@vercel/mcp-adapter'].some((module) => isExternal(value, module, /^createMcpHandler$/));
  const callback = flow.values(call.expression).some(isFramework) ? call.arguments?.[0] : undefined;
  return (callback ? flow.functions(callback) : []).map((fn) => ({ fn, values: [external('sdk', 'McpServer()')] }));
}

function sessionHooksOf(flow: Flow, call: Invocation): Supply[] {
  const options = call.arguments?.[0];
  return (options ? ['onsessioninitialized', 'onsessionclosed'] : [])
    .flatMap((name) => flow.members(options!, name))
    .flatMap((hook) => (hook.kind === 'function' ? [{ fn: hook.node, values: [SESSION_ID] }] : []));
}
