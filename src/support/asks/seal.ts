// Encrypts what a paused call must remember, so that the client can carry it but neither read nor change it.
//
// Replicas share MCP_STATE_SECRET; without it a process makes its own key. To change the secret without failing calls
// in flight, give every replica the other one as MCP_STATE_SECRET_PREVIOUS, which opens but never seals.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const FORMAT = 'v1';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const MIN_SECRET_LENGTH = 32;

let keys: Buffer[] | undefined;

/** Read on first use, after the server has had time to load its `.env`. */
export function loadKeys(): Buffer[] {
  const derive = (name: string): Buffer | undefined => {
    const secret = process.env[name];
    if (!secret) return undefined;
    if (secret.length < MIN_SECRET_LENGTH)
      throw new Error(`${name} must have at least ${MIN_SECRET_LENGTH} characters`);
    return Buffer.from(hkdfSync('sha256', secret, '', 'mcp requestState', 32));
  };
  if (!keys) {
    const previous = derive('MCP_STATE_SECRET_PREVIOUS');
    keys = [derive('MCP_STATE_SECRET') ?? randomBytes(32), ...(previous ? [previous] : [])];
  }
  return keys;
}

/** AES-256-GCM. The token opens only with the same `subject`. */
export function seal(data: Buffer, subject: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', loadKeys()[0]!, nonce).setAAD(Buffer.from(subject));
  const sealed = Buffer.concat([nonce, cipher.update(data), cipher.final(), cipher.getAuthTag()]);
  return `${FORMAT}.${sealed.toString('base64url')}`;
}

/** Undefined for a token that is damaged, or was sealed for another subject or under another secret. */
export function unseal(token: string, subject: string): Buffer | undefined {
  const sealed = Buffer.from(token.slice(FORMAT.length + 1), 'base64url');
  if (token !== `${FORMAT}.${sealed.toString('base64url')}` || sealed.length < NONCE_BYTES + TAG_BYTES)
    return undefined;
  for (const key of loadKeys()) {
    const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(subject)).setAuthTag(sealed.subarray(-TAG_BYTES));
    try {
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      // It may be the other key's.
    }
  }
  return undefined;
}
