// Carries the `iss` of an authorization response from the place that reads its code to the place that redeems it.
// The SDK compares it with the issuer that the user was sent to, so that a code never reaches another server.
const MAX_CODES = 1000;

const issuers = new Map<string, string>();

/** Returns the redirect's parameters as they are. */
export function noteIssuer<Query>(query: Query): Query {
  const read = (name: string): unknown => {
    const { get, ...fields } = (query ?? {}) as Record<string, unknown>;
    return typeof get === 'function' ? get.call(query, name) : fields[name];
  };
  const [code, iss] = [read('code'), read('iss')];
  if (typeof code === 'string' && iss !== undefined && iss !== null && !issuers.has(code))
    issuers.set(code, String(iss));
  if (issuers.size > MAX_CODES) issuers.delete(Array.from(issuers.keys())[0]!);
  return query;
}

export function issuerOf(code: string | null | undefined): string | undefined {
  return issuers.get(code ?? '');
}

/** The code and its issuer, as `finishAuth` takes them. */
export function withIssuer(code: string): [code: string, iss: string | undefined] {
  return [code, issuerOf(code)];
}

/** The options of `auth`, with the issuer of their code. */
export function withIssuerOption<Options extends { authorizationCode?: string | undefined }>(
  options: Options,
): Options {
  return { ...options, iss: issuerOf(options.authorizationCode) };
}
