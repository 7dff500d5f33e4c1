// Whoever was refused before must be refused now. A stranger has none of the given headers, and no query in its URL.
import { type Rule, judge, skip } from './check.js';
import { connect } from './connect/client.js';
import { Target, displayUrl } from './connect/target.js';
import type { Admission } from './files/recording.js';
import { LISTS } from './protocol.js';
import type { Check } from './types.js';
import { modernRequest, withWire } from './wire/wire.js';

const STRANGERS: Rule = {
  id: 'strangers',
  title: 'a 2026 client without credentials is refused where a 2025 one is',
  expected: 'a refusal',
  transform: 'entry',
};

/** How far a 2025 client without credentials gets, on a server that has served the one with them. */
export async function admissionOf2025(target: Target): Promise<Admission | undefined> {
  const { http } = target;
  // A second visit by the same client could only meet a limit on sessions.
  if (http && Object.keys(http.headers).length === 0 && http.legacyUrls.every((url) => !/[?@]/.test(url)))
    return 'served';
  return asStranger(target, async (stranger): Promise<Admission> => {
    const connection = await connect(stranger, '2025', { onQuestion: () => ({}) }).catch(() => undefined);
    if (!connection) return 'refused';
    const list = LISTS.find(({ capability }) => connection.capabilities[capability]);
    const isListed = await (list && connection.list(list).catch(() => undefined));
    await connection.close();
    return list && !isListed ? 'greeted' : 'served';
  });
}

/** A 2026 request needs no discovery before it, so each is tried alone. */
export async function checkStrangers(target: Target, before: Admission | undefined): Promise<Check> {
  if (before === undefined) return skip(STRANGERS, 'it is not known what a 2025 client without credentials got');
  if (before === 'served') return skip(STRANGERS, 'a 2025 client needs none');
  const methods = [...(before === 'refused' ? ['server/discover'] : []), ...LISTS.map(({ method }) => method)];
  const answered = await asStranger(target, async (stranger) => {
    const replies = await Promise.all(
      methods.map((method) => withWire(stranger, (wire) => wire.send(modernRequest(method))).catch(() => undefined)),
    );
    return methods.filter((_method, index) => replies[index]?.result);
  });
  return judge(STRANGERS, answered?.length ? `a result for ${answered.join(', ')}` : undefined);
}

async function asStranger<T>(
  { http, timeoutMs }: Target,
  knock: (stranger: Target) => Promise<T>,
): Promise<T | undefined> {
  if (!http) return undefined;
  const address = { urls: http.urls.map(displayUrl), legacyUrls: http.legacyUrls.map(displayUrl), headers: {} };
  const stranger = new Target(address, timeoutMs);
  try {
    return await knock(stranger);
  } finally {
    await stranger.close();
  }
}
