import { type Report, type Rule, reportAt } from '../../src/edit/report.js';
import type { Problem } from '../../src/model/asks/steps.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';

const page = 'basic/patterns/mrtr';

const PROBLEMS: Record<Problem, Omit<Rule, 'severity' | 'page'>> = {
  lock: {
    rule: 'ask-in-transaction',
    message:
      'A transaction or a lock is open while the client is asked. A 2026 call ends at its question, and may never be retried.',
    fix: 'Ask first. Then open the transaction, check that what the user saw still holds, and act.',
  },
  'live-value': {
    rule: 'live-value-across-ask',
    message:
      'A connection, process or waiting promise is kept across an ask. The next round cannot get it back, and may be on another replica.',
    fix: 'Open it after the last ask, or close it before the first and keep only plain data.',
  },
  'shared-object': {
    rule: 'shared-object-across-ask',
    message:
      'An object is added to or taken from shared state before an ask, and changed through a local name. The next round would change a copy.',
    fix: 'Keep its id, and look the object up again after the ask.',
  },
  'tangled-effect': {
    rule: 'tangled-effect',
    message:
      "This has an effect that must happen once, and in the same expression asks or changes the handler's own variables, which must happen in each round.",
    fix: 'Let the effect return a plain value, and ask or assign in a statement of its own.',
  },
  'outside-request': {
    rule: 'ask-outside-request',
    message:
      'This asks the client when no call is waiting for the answer. A 2026 client can be asked only in reply to tools/call, prompts/get or resources/read.',
    fix: 'Await the ask in the handler that needs the answer, or return the information in a result.',
  },
  'unknown-callback': {
    rule: 'ask-in-unknown-callback',
    message:
      'An ask is inside a callback of a library. A pause never returns from that callback, so a slot or a lock that the library holds would not be freed.',
    fix: 'Ask before the call, and pass the answer in.',
  },
};

export function problemAt(node: ts.Node, problem: Problem): Report {
  return reportAt(node, { ...PROBLEMS[problem], severity: 'blocker', page });
}

export function unconverted(ask: ts.Node): Report {
  return reportAt(ask, {
    rule: 'unconverted-ask',
    severity: 'blocker',
    message: 'This sends a request to the client, which a 2026 client cannot receive.',
    fix: 'Apply the mrtr change for this handler.',
    page,
  });
}

export function untraced(node: ts.Node): Report {
  return reportAt(node, {
    rule: 'untraced-ask',
    severity: 'blocker',
    message:
      'This seems to ask the client, but no way could be traced to it from a handler of a server in this project.',
    fix: 'Call the SDK method directly from code that a registered handler calls. If this is no ask, accept the finding.',
    page,
  });
}

export function sharedRoots(node: ts.Node): Report {
  return reportAt(node, {
    rule: 'shared-roots',
    severity: 'blocker',
    message:
      "One client's roots are kept here in state that all HTTP clients share, so they would restrict or admit the others.",
    fix: 'Keep them in a variable of the function that builds the server.',
    page: 'client/roots',
  });
}

export function lateCleanUp(block: ts.Node): Report {
  return reportAt(block, {
    rule: 'clean-up-after-ask',
    severity: 'warning',
    message: 'This runs when the call ends. If a 2026 client never comes back with its answer, it does not run at all.',
    fix: 'If it gives something back, take that after the ask, or let it expire by itself.',
    page,
  });
}
