// Takes the `iss` of an authorization response off the wire, whichever code of this process then reads the redirect.
import { subscribe } from 'node:diagnostics_channel';
import { noteIssuer, withIssuer as withNoted, withIssuerOption as withNotedOption } from './response-issuer.js';

subscribe('http.server.request.start', (message) => {
  const { url = '' } = (message as { request: { url?: string } }).request;
  noteIssuer(new URLSearchParams(url.replace(/^[^?]*/, '')));
});

export const withIssuer: typeof withNoted = withNoted;

export const withIssuerOption: typeof withNotedOption = withNotedOption;
