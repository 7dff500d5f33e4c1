// The issuer that this authorization server's metadata names, for the `iss` of redirects that other files make.
let announced: string | undefined;

export function announceIssuer<Issuer extends URL | string>(issuer: Issuer): Issuer {
  announced = String(issuer);
  return issuer;
}

export function ownIssuer(): string {
  if (announced === undefined) throw new Error('The authorization server is not set up, so its issuer is unknown');
  return announced;
}
