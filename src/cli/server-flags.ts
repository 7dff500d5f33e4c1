// The flags with which `verify` and `try` drive a server.
import type { Command } from 'commander';
import type { TrialOptions } from '../try/types.js';
import { InputError } from '../workspace/input-error.js';
import { addOne } from './plan-flags.js';

export interface ServerFlags {
  legacyUrl?: string;
  header?: string[];
  script?: string;
  timeout?: string;
}

export function addServerFlags(command: Command): Command {
  return command
    .option('--legacy-url <url>', 'where 2025 clients connect, if that is another route')
    .option('--header <"Name: value">', 'sent with each request; can be repeated', addOne)
    .option('--script <file>', 'calls to record or compare; no other tool is called')
    .option('--timeout <seconds>', 'the longest wait for one answer (default: 15)');
}

export function serverOptions({ legacyUrl, header = [], script, timeout }: ServerFlags): TrialOptions['verify'] {
  const timeoutMs = timeout === undefined ? undefined : Number(timeout) * 1000;
  return { legacyUrl, script, timeoutMs, headers: Object.fromEntries(header.map(parseHeader)) };
}

function parseHeader(header: string): [string, string] {
  const colon = header.indexOf(':');
  // The text is not repeated, as it may be a bare token.
  if (colon < 1) throw new InputError('--header takes "Name: value"');
  return [header.slice(0, colon).trim(), header.slice(colon + 1).trim()];
}
