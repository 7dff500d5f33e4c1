// Carries the `iss` of an authorization response from the place that reads its code to the place that redeems it.
// The SDK compares it with the issuer that the user was sent to, so that a code never reaches another server.
const MAX_CODES = 1000;

const issuers = new Map<string, string | undefined>();

/** Returns the redirect's parameters as they are. */
export function noteIssuer<Query>(query: Query): Query {
  const read = (name: string): unknown => {
    const { get, ...fields } = (query ?? {}) as Record<string, unknown>;
    return typeof get === 'function' ? get.call(query, name) : fields[name];
  };
  const [code, iss] = [read('code'), read('iss')];
  if (typeof code === 'string' && issuers.get(code) === undefined)
    issuers.set(code, iss === undefined || iss === null ? undefined : String(iss));
  if (issuers.size > MAX_CODES) issuers.delete(Array.from(issuers.keys())[0]!);
  return query;
}

/** A transport whose `finishAuth` is given the issuer of its code. */
export function withIssuer<Transport>(transport: Transport): Transport {
  const own = transport as { finishAuth?(code: unknown, iss?: string): Promise<void> } | undefined;
  const finishAuth = (code: unknown): Promise<void> =>
    redeem(code, (iss) => (iss === undefined ? own!.finishAuth!(code) : own!.finishAuth!(code, iss)));
  return (own?.finishAuth ? { finishAuth } : own) as Transport;
}

/** `auth`, `exchangeAuthorization` or `fetchToken`, whose options are given the issuer of their code. */
export function withIssuerOption<Fn extends (...args: never[]) => Promise<unknown>>(fn: Fn): Fn {
  return ((...args: unknown[]) => {
    const options = args[args.length - 1] as { authorizationCode?: string };
    return redeem(options?.authorizationCode, (iss) =>
      Reflect.apply(fn, undefined, iss === undefined ? args : [...args.slice(0, -1), { iss, ...options }]),
    );
  }) as unknown as Fn;
}

/**
 * A code whose redirect was not seen here, such as one that the user pasted, has no issuer to check. It is redeemed as
 * SDK 1 did. The SDK refuses before it sends the code, so the second try is the first that the server sees.
 */
async function redeem<T>(code: unknown, send: (iss: string | undefined) => Promise<T>): Promise<T> {
  const isUnseen = typeof code === 'string' && !issuers.has(code);
  try {
    return await send(issuers.get(code as string));
  } catch (error) {
    const { kind, expected, received } = (error ?? {}) as Record<string, string | undefined>;
    if (!isUnseen || kind !== 'authorization_response' || received !== undefined) throw error;
    return send(expected);
  }
}
