// The ways in which changes are sent that no stand-in session would hear.
import { fansOut, isHeard } from '../../src/model/notifications/audience.js';
import { type Chain, chainsTo } from '../../src/model/servers/chains.js';
import type { Model } from '../../src/model/model.js';
import { type Send, impliedSendsOf } from '../../src/model/notifications/sends.js';
import { isOpened, servingOf } from '../../src/model/servers/serving.js';
import { enclosingFunction } from '../../src/analysis/syntax/syntax.js';

export interface Missed {
  send: Send;
  missed: Chain[];
  /** The functions on the send's other chains. A line added to one of them would be heard twice. */
  heard: Set<unknown>;
}

export function missedChains(model: Model, sends: Send[]): Missed[] {
  const split = (send: Send, counts: (chain: Chain) => boolean): Missed => {
    const chains = chainsTo(model, send.call);
    const missed = chains.filter((chain) => counts(chain) && !isHeard(model, send, chain));
    const others = chains.filter((chain) => !missed.includes(chain));
    return { send, missed, heard: new Set(others.flatMap(({ steps }) => steps.map(enclosingFunction))) };
  };
  const { withSessions } = servingOf(model);
  const implied = withSessions.length > 0 ? impliedSendsOf(model).filter(({ call }) => !isOpened(model, call)) : [];
  return [
    ...sends.map((send) => split(send, () => true)),
    ...implied.map((send) => split(send, (chain) => fansOut(model, chain))),
  ];
}
