import { attempt, type Rule } from '../check.js';
import { messageOf } from '../connect/no-answer.js';
import type { Target } from '../connect/target.js';
import { asArray, asObject } from '../json.js';
import { LISTS } from '../protocol.js';
import type { Check } from '../types.js';
import { describeReply, modernRequest, withWire, type Request, type Wire } from './wire.js';

const CONCURRENCY: Rule = {
  id: 'concurrency',
  title: 'requests at the same time are all answered',
  expected: 'a result for each, from a server built for that request',
  transform: 'entry',
};
const REQUESTS_PER_REPLICA = 4;

/** A server that is built once fails only where a handler waits, so each harmless request is tried. */
export function checkConcurrency(target: Target): Promise<Check> {
  const length = REQUESTS_PER_REPLICA * (target.http?.urls.length ?? 1);
  return attempt(CONCURRENCY, () =>
    withWire(target, async (wire) => {
      for (const request of await answeredAlone(wire)) {
        const outcomes = await Promise.all(Array.from({ length }, () => faultOf(wire, request).catch(messageOf)));
        const faults = outcomes.filter((fault) => fault !== undefined);
        if (faults[0]) return `${faults[0]}, for ${faults.length} of ${length} ${request.method}`;
      }
      return undefined;
    }),
  );
}

async function answeredAlone(wire: Wire): Promise<Request[]> {
  const candidates = ['server/discover', ...LISTS.map(({ method }) => method)].map((method) => modernRequest(method));
  const answered: Request[] = [];
  for (const request of candidates) {
    const { result } = await wire.send(request);
    if (result) answered.push(request);
    const { uri } = asObject(asArray(result?.resources)[0]);
    if (typeof uri === 'string') candidates.push(modernRequest('resources/read', { uri }));
  }
  return answered;
}

async function faultOf(wire: Wire, request: Request): Promise<string | undefined> {
  const reply = await wire.send(request);
  return reply.result ? undefined : describeReply(reply);
}
