// The SDK marks credentials with the authorization server that issued them, and offers them to no other.
// That holds only if the mark is stored and read with them.

export function issuerStamp(credentials: object | null | undefined): { issuer?: string } {
  const issuer = (credentials as { issuer?: unknown } | null | undefined)?.issuer;
  return typeof issuer === 'string' ? { issuer } : {};
}
