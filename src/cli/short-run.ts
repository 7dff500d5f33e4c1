import { setFlagsFromString } from 'node:v8';

/** In microseconds of CPU time. */
const SHORT_RUN = 4_000_000;

/**
 * Node 20 has only its costly optimising compiler, and starts it for code that a run is nearly done with. Waiting
 * longer saves a short run a fifth of its CPU time, and costs a long one a tenth, so this is called at each step.
 * Later versions have a cheap tier in between, and name the setting differently.
 */
export function tuneForShortRun(): void {
  const budget = process.cpuUsage().user < SHORT_RUN ? 1_500_000 : 300_000;
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString(`--interrupt-budget=${budget}`);
}
