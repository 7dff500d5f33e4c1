import { InputError } from '../workspace/input-error.js';
import type { Settings } from './types.js';

export function settingsFrom({
  legacy = 'serve',
  store: named,
  stateless = false,
  handleName,
  cacheTtl,
}: Partial<Settings>): Settings {
  const store = named ?? 'memory';
  if (legacy !== 'serve' && legacy !== 'reject') throw new InputError(`legacy is "serve" or "reject", not "${legacy}"`);
  if (store !== 'memory' && store !== 'redis') throw new InputError(`the store is "memory" or "redis", not "${store}"`);
  if (handleName !== undefined && !/^[A-Za-z_][\w-]{0,47}$/.test(handleName)) {
    throw new InputError(
      `the handle's name is up to 48 letters, digits, "_" or "-", such as cart_id, not "${handleName}"`,
    );
  }
  if (cacheTtl !== undefined && !(Number.isSafeInteger(cacheTtl) && cacheTtl >= 0)) {
    throw new InputError(`the cache lifetime is a whole number of milliseconds, not "${cacheTtl}"`);
  }
  return {
    legacy,
    store,
    isStoreNamed: named !== undefined,
    stateless: stateless || store === 'redis',
    handleName,
    cacheTtl,
  };
}

/** A transform that was asked for by name must not do nothing for want of its setting. */
export function checkSettingsFor(chosen: string[], { cacheTtl, legacy }: Settings): void {
  if (chosen.includes('cache') && cacheTtl === undefined) throw new InputError('cache needs --cache-ttl');
  if (chosen.includes('retire-2025') && legacy !== 'reject') throw new InputError('retire-2025 needs --legacy reject');
}
