import { InputError } from '../workspace/input-error.js';
import type { Settings } from './types.js';

export function settingsFrom({
  legacy = 'serve',
  store = 'memory',
  handleName,
  cacheTtl,
}: Partial<Settings>): Settings {
  if (legacy !== 'serve' && legacy !== 'reject') throw new InputError(`legacy is "serve" or "reject", not "${legacy}"`);
  if (store !== 'memory' && store !== 'redis') throw new InputError(`the store is "memory" or "redis", not "${store}"`);
  if (handleName !== undefined && !/^[A-Za-z][\w-]{0,47}$/.test(handleName)) {
    throw new InputError(`the handle's name is a letter and up to 47 letters, digits, "_" or "-", not "${handleName}"`);
  }
  if (cacheTtl !== undefined && !(Number.isSafeInteger(cacheTtl) && cacheTtl >= 0)) {
    throw new InputError(`the cache lifetime is a whole number of milliseconds, not "${cacheTtl}"`);
  }
  return { legacy, store, handleName, cacheTtl };
}
