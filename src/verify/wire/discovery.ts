import { isObject } from '../../workspace/is-object.js';
import { judge, type Rule } from '../check.js';
import { messageOf, NoAnswer } from '../connect/no-answer.js';
import { displayUrl, type Target } from '../connect/target.js';
import { asArray } from '../json.js';
import { MODERN_VERSION } from '../protocol.js';
import type { Check } from '../types.js';
import { describeReply, modernRequest, withWire, type Reply, type Wire } from './wire.js';

const DISCOVERY: Rule = {
  id: 'discovery',
  title: 'server/discover is answered',
  expected: `capabilities, and ${MODERN_VERSION} in supportedVersions`,
  transform: 'entry',
};

export interface Discovery {
  check: Check;
  /** Absent when the server does not speak 2026. */
  reply?: Reply;
  /** Set when no MCP answer came. A 2025 server may do that, so it does not yet prove the server is down. */
  silence?: NoAnswer;
}

/** Asks each replica, since one that is down or not yet migrated would otherwise show as random failures. */
export async function discover(target: Target): Promise<Discovery> {
  const urls = target.http?.urls ?? [];
  if (urls.length < 2) return withWire(target, (wire) => discoverOn(wire));

  const all = await Promise.all(urls.map((url) => withWire(target, (wire) => discoverOn(wire, displayUrl(url)), url)));
  const silence = all.find((replica) => replica.silence)?.silence;
  if (silence && !all.every((replica) => replica.silence)) throw silence;
  return all.find((replica) => !replica.reply) ?? (all[0] as Discovery);
}

async function discoverOn(wire: Wire, replica?: string): Promise<Discovery> {
  const located = (fault: string): string => (!replica || fault.includes(replica) ? fault : `${fault} from ${replica}`);
  try {
    const reply = await wire.send(modernRequest('server/discover'));
    const fault = faultIn(reply);
    return fault ? { check: judge(DISCOVERY, located(fault)) } : { check: judge(DISCOVERY, undefined), reply };
  } catch (error) {
    const fault = located(messageOf(error));
    return { check: judge(DISCOVERY, fault), silence: error instanceof NoAnswer ? new NoAnswer(fault) : undefined };
  }
}

function faultIn(reply: Reply): string | undefined {
  if (!reply.result) return describeReply(reply);
  const { supportedVersions, capabilities } = reply.result;
  if (!asArray(supportedVersions).includes(MODERN_VERSION)) {
    return `supportedVersions ${JSON.stringify(supportedVersions) ?? 'missing'}`;
  }
  return isObject(capabilities) ? undefined : 'no capabilities';
}
