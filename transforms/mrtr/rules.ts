import { defineRule } from '../../src/edit/rule.js';

const page = 'basic/patterns/mrtr';

/** `who` is the handler, `what` the code that stopped the proof, and `way` the calls that lead to it. */
const held = (why: string, fix: string) => (who: string, what: string, way: string) => ({
  message: `${who} waits for its answer in this process, so the retry must reach the same one. ${why.replace('…', () => what).replace(/^the/, 'The')}${way}`,
  fix: `To go stateless, ${fix}`,
});

export const HELD = defineRule({
  id: 'held-ask',
  severity: 'warning',
  summary: 'A handler could not be proven safe to run again, so its call waits in the process for the answer.',
  page,
  needsOneProcess: true,
  rewriteOnly: true,
  reasons: {
    unknown: held(
      'It cannot be run again, because before the ask ….',
      'move that call after the last ask, wrap it in `once` or `remember`, or declare it in a comment such as `// mcp-stateless: reads` or `// mcp-stateless: writes`.',
    ),
    'no-promise': held(
      '… does not get its answer as the promise of a function, so nothing marks where a round would end.',
      'send it through a function that only sends the request and returns a promise of the answer, and await that.',
    ),
    queued: held(
      '… makes requests wait for one another, and a round that never ends would hold up all later ones.',
      'handle each request as it comes in.',
    ),
    'url-error': held(
      '… is an error that 2026 does not have, so its pages are put to the client as questions.',
      'send elicitation/create with mode "url", and await the answer.',
    ),
    'before-call': held(
      '… is sent outside any call, and waits for the next one to carry it.',
      'ask in the calls that need the answer, before they act.',
    ),
    tangled: held(
      '… has an effect that must happen once, and also asks or changes the variables of the call, which must happen in each round.',
      'let the effect return a plain value, and ask or assign in a statement of its own.',
    ),
    'live-value': held(
      '… gives a value that is not plain data, and a later round could not get it back.',
      'make it after the last ask, or take plain data from it inside `remember`.',
    ),
    'shared-object': held(
      '… takes an object from shared state or puts one there, and a later round would have only a copy.',
      'keep its id or the fields that you need, and look the object up again after the ask.',
    ),
    narrowed: held(
      '… must be kept to one run, and TypeScript would forget inside `remember` what a test has told it.',
      'put the value in a `const` first, and test that.',
    ),
    'not-awaited': held(
      '… is not awaited where it stands, so what runs before the ask is not known.',
      'await it at once.',
    ),
    locks: held(
      '… opens a transaction or takes a lock that stays open across the ask.',
      'ask first. Then open the transaction, check that what the user saw still holds, and act.',
    ),
    defers: held(
      '… leaves a callback to run later, and each round would leave another.',
      'move it after the last ask, or wrap it in `once`.',
    ),
    callback: held(
      'The ask is in a callback that … runs, which may hold a lock, repeat it or never see it end.',
      'ask before that call, and pass the answer in.',
    ),
    concurrent: held(
      '… must be kept to one run, and runs beside other asks in an order that may change.',
      'gather the answers first, and act when they are all in.',
    ),
    unsupported: held('… is a form that is not followed.', 'ask from a plain `async` function, outside it.'),
    'clean-up': held(
      '… must run if the ask times out, and a replayed call that nobody comes back to runs nothing.',
      'take nothing before the ask that must be given back, or let it expire by itself.',
    ),
    'first-use': held(
      '… is set up on first use, in code that a later round skips, so another replica would lack it.',
      'set it up in a function that does nothing else, and call that before each use.',
    ),
    signal: held('… has a signal of its own, which no later round would have.', 'give the ask a `timeout` instead.'),
    intercepted: held(
      '… may run with each call of the handler, and so would run in each round.',
      'wrap the handler where it is registered, or declare a library call in a comment such as `// mcp-stateless: pure`.',
    ),
    'shared-ask': held(
      'It has no function of its own on the way to …, which a held handler reaches too.',
      'deal with the other handler.',
    ),
    untraced: held(
      'What … belongs to could not be traced.',
      'hand the server to this code as an argument, from the handler that needs the answer.',
    ),
    unregistered: held(
      'It is reached through …, and no handler could be traced there.',
      'call it from a handler that is registered on the server in this project.',
    ),
  },
});

export const OUTSIDE = defineRule({
  id: 'ask-outside-request',
  severity: 'blocker',
  summary: 'The client is asked when no call is waiting for the answer.',
  page,
  rewriteOnly: true,
  reasons: {
    background: (start: string) => ({
      message: `This asks the client from ${start}, when no call is waiting. A 2026 client can be asked only in reply to tools/call, prompts/get or resources/read.`,
      fix: 'Await the ask in the handler that needs the answer.',
    }),
    'not-awaited': (start: string) => ({
      message: `Nothing waits for ${start}, so its call may have ended before this asks.`,
      fix: 'Await it in the handler.',
    }),
    'may-not-end': {
      message: 'The work that fetches the roots goes on in this loop, and a 2026 call would wait for its end.',
      fix: 'Fetch the roots once in the hook, and start the loop apart from that.',
    },
    'at-start': {
      message: 'This asks when a client connects, and a 2026 client can be asked only in reply to a call.',
      fix: 'Ask in the first call that needs the answer.',
    },
  },
});

export const UNCONVERTED = defineRule({
  id: 'unconverted-ask',
  severity: 'blocker',
  summary: 'The change that lets a 2026 client be asked was left out.',
  page,
  reasons: {
    skipped: {
      message: 'This sends a request to the client, which a 2026 client cannot receive.',
      fix: 'Apply the mrtr change for this handler.',
    },
    'may-ask': {
      message: 'This may send a request to the client, which a 2026 client cannot receive.',
      fix: 'Apply the mrtr change that holds its questions.',
    },
  },
});

export const SHARED_ROOTS = defineRule({
  id: 'shared-roots',
  severity: 'blocker',
  summary: "One client's roots are kept in state that all HTTP clients share.",
  page: 'client/roots',
  rewriteOnly: true,
  reasons: {
    shared: {
      message:
        "One client's roots are kept here in state that all HTTP clients share, so they would restrict or admit the others.",
      fix: 'Keep them in a variable of the function that builds the server.',
    },
  },
});

export const LATE_CLEAN_UP = defineRule({
  id: 'clean-up-after-ask',
  severity: 'warning',
  summary:
    'On replicas without Redis, a `catch` or `finally` around an ask does not run if the client never comes back.',
  page,
  rewriteOnly: true,
  reasons: {
    finally: {
      message:
        'This runs if the ask times out, so by default the call waits in this process. Replicas that share only MCP_STATE_SECRET cannot tell whether another got the answer, so there this runs only if the client comes back.',
      fix: 'Before you run replicas, migrate with --store redis, or let what it closes expire by itself.',
    },
  },
});

export const LARGE_VALUE = defineRule({
  id: 'large-value-across-ask',
  severity: 'warning',
  summary: 'A value of unknown size is remembered across an ask, on a server that must be stateless.',
  page,
  rewriteOnly: true,
  reasons: {
    loaded: {
      message:
        'This is remembered across an ask. If all that a call remembers passes 64 kB, it is held, and its retry fails on any other replica.',
      fix: 'If it can be that large, remember only the part that you need, or read it after the last ask.',
    },
  },
});

export const MANY_ROUNDS = defineRule({
  id: 'many-rounds',
  severity: 'warning',
  summary: 'A loop may ask more often than a client will answer in one call.',
  page,
  reasons: {
    loop: {
      message:
        'Each turn of this loop that asks takes a round, and the official 2026 client gives up after ten by default.',
      fix: 'Ask about all the items in one form, or under `Promise.all`, whose questions go out in one round.',
    },
  },
});
