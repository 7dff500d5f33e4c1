import { defineRule } from '../../src/edit/rule.js';

const page = 'server/tools';
const KEYED_MAP = 'Keep the state in a Map at module level, keyed by ctx.sessionId.';
const OWN_CONTAINER = 'Move it to a container of its own, keyed by the session id.';
const DECLARE_ROW = 'If that call leaves it as it is, say so in a comment there, such as `// mcp-stateless: reads`.';

export const SESSION_STATE = defineRule({
  id: 'session-state',
  severity: 'blocker',
  summary: 'A handler uses session state, and the change that ties it to a handle was left out.',
  page,
  reasons: {
    skipped: {
      message: 'This state belongs to a session. 2026 clients have none, so they would lose it or share it.',
      fix: 'Apply the handles transform.',
    },
  },
});

export const OUTSIDE_TOOLS = defineRule({
  id: 'stash-outside-tools',
  severity: 'blocker',
  summary: "A list, a resource or a prompt reads what the session's tools wrote, or writes what they read.",
  page,
  reasons: {
    written: (method: string) => ({
      message: `The ${method} handler reads here what the session's tools keep, and only a tool call can carry a handle.`,
      fix: 'Offer the same through a tool, or put an id of your own in the URI or the arguments.',
    }),
    writes: (method: string) => ({
      message: `The ${method} handler changes here what the session's tools read, and only a tool call can carry a handle.`,
      fix: 'Make this change in a tool.',
    }),
    mayBeWritten: (method: string, call: string) => ({
      message: `The ${method} handler uses an object of the session's that a tool may change by \`${call}\`, and only a tool call can carry a handle.`,
      fix: `${DECLARE_ROW} Otherwise offer the same through a tool.`,
    }),
  },
});

export const SHARED_WITH_TOOLS = defineRule({
  id: 'stash-shared-with-tools',
  severity: 'warning',
  summary:
    "A list, a resource or a prompt may depend on the session's tools, so the bridge reads it in each of a caller's sessions.",
  page,
  reasons: {
    service: (method: string) => ({
      message: `The ${method} handler may depend here on what the session's tools did, and only a tool call carries a handle. So the bridge also runs it in the session of each handle that its caller has used, and gives an error if the answers differ.`,
      fix: 'If tools can change its answer, offer the same through a tool.',
    }),
  },
});

const notConverted = (why: string, fix = KEYED_MAP): { message: string; fix: string } => ({
  message: `This session state cannot be tied to a handle: ${why}.`,
  fix,
});

export const NOT_CONVERTED = defineRule({
  id: 'stash-not-converted',
  severity: 'blocker',
  summary: 'Session state has a form that the stateless rewrite cannot prove it keeps.',
  page,
  rewriteOnly: true,
  reasons: {
    alias: notConverted('handlers reach it by more than one name', 'Reach it through one variable in every handler.'),
    asynchronous: notConverted(
      'it is made asynchronously when the session begins',
      'Make it on first use, in the handlers.',
    ),
    cap: notConverted(
      'this limit on sessions would not hold for handles',
      'Remove it here, and give `enableHandles` the limit as `maxHandles` after the migration.',
    ),
    cleanedUpWithTransport: notConverted("it is cleaned up together with the session's transport", OWN_CONTAINER),
    filedByRoute: notConverted(
      'a route or a middleware files it before the handle is known',
      'File it in onsessioninitialized, or pass it to the function that builds the server.',
    ),
    foreign: notConverted("its container is a package's, and the entry would not be removed with the handle"),
    fromId: notConverted(
      'it is made from the session id when the session begins',
      'Work it out in the handlers, from ctx.sessionId.',
    ),
    fromTransport: notConverted("it is made from the session's transport"),
    handedOver: notConverted(
      'the route looks it up before the handle is known',
      'Hand over the session id alone, and look the state up in the handlers.',
    ),
    idle: notConverted(
      'this timer ends idle sessions, and would not end handles',
      'Remove it here, and give `enableHandles` the time as `idleMs` after the migration.',
    ),
    inRecord: notConverted("it is kept in one record with the session's transport", OWN_CONTAINER),
    keptAtSetUp: notConverted(
      'set-up code keeps it under another name, which would go on meaning the first client',
      'Pass on a function that reads it, or the whole of an object that is never replaced.',
    ),
    listener: notConverted('a timer or a listener uses it, where no client is known'),
    notTool: (method: string) =>
      notConverted(
        `the ${method} handler uses it, and gets no handle`,
        'Leave it out of that handler, or offer the same through a tool.',
      ),
    onServer: notConverted(
      'it is a property of the server, or holds the server',
      'Keep it in a variable beside the server.',
    ),
    parameter: notConverted('it is a parameter', 'Copy it into a variable or a field of its own.'),
    repeated: notConverted('several of it are made, and they could not be told apart'),
    resetByHook: notConverted(
      'the initialized hook would set it again before each request',
      'Give it its first value where it is declared.',
    ),
    sameSource: notConverted(
      'another value of the session is made from the same random or counted one',
      'Keep them together in one object.',
    ),
    takesTransport: notConverted('a handler takes the transport or the server from its record', OWN_CONTAINER),
    undeclaredField: notConverted('the field is never declared', 'Give it a first value in the constructor.'),
    unseen: {
      message: 'Code that cannot be seen may use the session here, or keep something for it.',
      fix: 'Give a parameter that holds the context the type ServerContext. For a call of a package, say what it does in a comment, such as `// mcp-stateless: reads`.',
    },
  },
});

const inOneProcess = (what: string, fix: string): { message: string; fix: string } => ({
  message: `${what}, which cannot be kept in Redis.`,
  fix: `${fix}, or use --store memory with one process.`,
});

export const UNSTORABLE = defineRule({
  id: 'unstorable-state',
  severity: 'blocker',
  summary: 'With --store redis, session state holds something, or is used in a way, that needs one process.',
  page,
  reasons: {
    holds: (what: string) =>
      inOneProcess(`This session state holds ${what}`, 'Keep plain data from which any replica can make it again'),
    key: inOneProcess(
      'This files something under a value of the session in a container of the process',
      'Key a Map by ctx.sessionId',
    ),
    late: {
      message:
        'This uses session state after the call has returned and saved it to Redis, so it would be lost or stale.',
      fix: 'Do the work before the call returns, keep its progress in a store of your own, or use --store memory.',
    },
    waits: {
      message:
        'This call looks for what another call sets while it runs. With Redis, the calls on one handle run one after the other.',
      fix: "Stop the work by the request's abort signal, keep the flag in a store of your own, or use --store memory.",
    },
  },
});

export const LISTED = defineRule({
  id: 'stash-listed',
  severity: 'warning',
  summary: 'With --store redis, code that lists a container of session state misses other 2026 clients.',
  page,
  rewriteOnly: true,
  reasons: {
    listed: {
      message:
        "With --store redis this container holds a 2026 client's entry only during its call, so code that lists or counts entries misses the others.",
      fix: 'Keep what must span clients in a store of its own.',
    },
  },
});

export const SETTINGS_DIFFER = defineRule({
  id: 'settings-differ',
  severity: 'blocker',
  summary: '--store or --handle-name cannot be applied to options that were changed by hand.',
  reasons: {
    edited: (flag: string) => ({
      message: `These options are not as the migration wrote them, so ${flag} cannot change them.`,
      fix: 'Make the change here by hand, and leave the flag out.',
    }),
  },
});
