import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 has only its costly optimising compiler, and starts it for code that a run is nearly done with. Waiting
 * longer saves a fifth of the CPU time. Later versions have a cheap tier in between, and name the setting differently.
 */
export function tuneForShortRun(): void {
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString('--interrupt-budget=1500000');
}
