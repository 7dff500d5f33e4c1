// Decides, for each way in which a change is sent over HTTP, which streams must be told by a line of ours.
import { enclosingFunction } from '../../src/analysis/syntax/syntax.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { fansOut, isGuardedBySubscription, isHeard, recipientOf } from '../../src/model/notifications/audience.js';
import { chooserOf } from '../../src/model/notifications/chooser.js';
import { originOf } from '../../src/model/notifications/origin.js';
import { type Send, impliedSendsOf } from '../../src/model/notifications/sends.js';
import { type Chain, chainsTo } from '../../src/model/servers/chains.js';
import { isOpened, servingOf } from '../../src/model/servers/serving.js';
import { unheardChange, widerAudience } from './rules.js';

/** The support export that the line calls. */
export type Audience = 'listeners' | 'ownListeners' | 'otherReplicas';

export interface Delivery {
  send: Send;
  chain: Chain;
  audience: Audience;
  /** The functions on the send's chains that need no such line. One added there would be heard twice. */
  heard: Set<unknown>;
}

export function deliveriesOf(
  model: Model,
  sends: Send[],
  isShared: boolean,
): { deliveries: Delivery[]; reports: Report[] } {
  const reports: Report[] = [];

  function audiencesOf(send: Send, chain: Chain): Audience[] {
    // The support modules pass on what a call sends on its own server, if the code gets as far as sending it.
    const recipient = recipientOf(model, send, chain);
    const isNew = !isOpened(model, send.call);
    if (recipient === 'own server') return isNew && isGuardedBySubscription(model, chain) ? ['ownListeners'] : [];
    if (recipient === 'own session') return isNew ? ['ownListeners'] : [];

    const origin = isShared ? originOf(model, chain) : 'every replica';
    if (typeof origin !== 'string') reports.push(unheardChange.at(origin, 'oneReplica'));
    const audiences: Audience[] = [
      ...(isNew && !isHeard(model, chain) ? (['listeners'] as const) : []),
      ...(origin === 'one replica' ? (['otherReplicas'] as const) : []),
    ];
    const chooser = audiences.length > 0 ? chooserOf(model, send, chain) : undefined;
    if (chooser) reports.push(widerAudience.at(chooser, 'chosen'));
    return chooser ? [] : audiences;
  }

  function split(send: Send, counts: (chain: Chain) => boolean): Delivery[] {
    const chains = chainsTo(model, send.call).map((chain) => ({
      chain,
      audiences: counts(chain) ? audiencesOf(send, chain) : [],
    }));
    return chains.flatMap(({ chain, audiences }) =>
      audiences.map((audience) => {
        const others = chains.filter((other) => !other.audiences.includes(audience));
        return {
          send,
          chain,
          audience,
          heard: new Set(others.flatMap((each) => each.chain.steps.map(enclosingFunction))),
        };
      }),
    );
  }

  const hasSessions = servingOf(model).withSessions.length > 0;
  const implied = hasSessions ? impliedSendsOf(model).filter(({ call }) => !isOpened(model, call)) : [];
  const deliveries = [
    ...sends.flatMap((send) => split(send, () => true)),
    ...implied.flatMap((send) => split(send, (chain) => fansOut(model, chain))),
  ];
  return { deliveries, reports };
}
