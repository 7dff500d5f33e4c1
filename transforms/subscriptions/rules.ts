import { defineRule } from '../../src/edit/rule.js';

const page = 'basic/patterns/subscriptions';

export const subscriptionsSkipped = defineRule({
  id: 'subscriptions-skipped',
  severity: 'blocker',
  summary: 'A change that 2026 clients need in order to hear of updates was left out.',
  page,
  reasons: {
    skipped: {
      message: 'A 2026 client would not hear of these changes, since it listens on a subscriptions/listen stream.',
      fix: 'Apply the subscriptions transform.',
    },
  },
});

export const unheardChange = defineRule({
  id: 'unheard-change',
  severity: 'blocker',
  summary: 'A change would not reach all the 2026 clients that it is meant for.',
  page,
  rewriteOnly: true,
  reasons: {
    noPlace: {
      message:
        'This tells only the sessions in this process of a change, and there is no safe place to tell other streams too.',
      fix: 'Work out what changed before you choose who is told, so that it is a variable outside the loop or guard.',
    },
    oneReplica: {
      message: 'This callback may run on one replica only, and streams on the others would not hear of the change.',
      fix: 'Send the notification from the code that makes the change, or call otherReplicas(name) there as the docs show.',
    },
  },
});

export const undeclaredChange = defineRule({
  id: 'undeclared-change',
  severity: 'blocker',
  summary: 'A server sends a kind of change that it does not declare.',
  page,
  rewriteOnly: true,
  reasons: {
    notLiteral: {
      message:
        'This server sends changes that its capabilities do not seem to declare, so 2026 clients would get none.',
      fix: 'Declare resources.subscribe, and listChanged for each list that changes, in an object literal.',
    },
  },
});

export const widerAudience = defineRule({
  id: 'wider-audience',
  severity: 'blocker',
  summary: 'A change is meant for some clients only, and a stream could not be told from the others.',
  page,
  rewriteOnly: true,
  reasons: {
    chosen: {
      message:
        'This chooses among sessions by more than their subscriptions. Telling every stream would tell other users too.',
      fix: 'Give each audience a URI of its own, refuse the others in the resources/subscribe handler, and tell all who subscribe.',
    },
  },
});

export const listenersPerProcess = defineRule({
  id: 'listeners-per-process',
  severity: 'warning',
  summary: 'Without a shared store, a stream hears only of the changes in its own process.',
  page,
  rewriteOnly: true,
  reasons: {
    memory: {
      message: 'A 2026 client hears only of the changes in the process that holds its stream, as a session did.',
      fix: 'If you run several replicas, migrate with --store redis, which carries changes between them.',
    },
  },
});
