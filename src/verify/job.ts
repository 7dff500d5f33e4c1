import { InputError } from '../workspace/input-error.js';
import { Target } from './connect/target.js';
import { assertRecordable, assertSameSteps, readRecording, type Transcript } from './files/recording.js';
import { areHeaders, readScript, type Script } from './files/script.js';
import { environmentSecrets, headerSecrets, type Secrets } from './secrets.js';
import type { VerifyOptions } from './types.js';

export const DEFAULT_TIMEOUT_MS = 15_000;
const LONGEST_TIMEOUT_MS = 3_600_000;

/** The options, checked, with their files read. Nothing has been started yet. */
export interface Job {
  options: VerifyOptions;
  target: Target;
  cwd: string;
  script: Script;
  recording: Transcript | undefined;
  keptFromFile: Secrets;
  keptFromReport: Secrets;
}

export async function prepare(options: VerifyOptions): Promise<Job> {
  const fault = faultIn(options);
  if (fault) throw new InputError(fault);
  const { command = [], urls = [], legacyUrl, headers = {}, cwd, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const env = { ...process.env, ...options.env };

  const script = options.script === undefined ? { steps: [] } : await readScript(options.script);
  const sent = [
    ...headerSecrets(headers),
    ...Object.entries(script.clients ?? {}).flatMap(([name, client]) => headerSecrets(client.headers ?? {}, name)),
  ];
  const keptFromFile = new Map([...environmentSecrets(env, 'all'), ...sent]);
  const keptFromReport = new Map([...environmentSecrets(env, 'confidential'), ...sent]);

  if (options.record !== undefined) await assertRecordable(options.record);
  let recording: Transcript | undefined;
  if (options.compare !== undefined) {
    recording = await readRecording(options.compare, keptFromFile);
    if (options.script !== undefined) assertSameSteps(options.compare, recording, script);
  }

  const address =
    urls.length > 0 ? { urls, legacyUrls: legacyUrl ? [legacyUrl] : urls, headers } : { command, cwd, env };
  const target = new Target(address, timeoutMs);
  return { options, target, cwd: cwd ?? process.cwd(), script, recording, keptFromFile, keptFromReport };
}

function faultIn(options: VerifyOptions): string | undefined {
  const { command = [], urls = [], legacyUrl, headers = {}, record, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  if (!command[0] && urls.length === 0) return 'Name the server: verify -- <command…> for stdio, or verify --url <url>';
  if (command.length > 0 && urls.length > 0) return 'Give either a command or --url, not both';
  if (command.length > 0 && (legacyUrl || Object.keys(headers).length > 0))
    return '--header and --legacy-url need --url';
  if (!areHeaders(headers)) return '--header has a name or value that HTTP does not allow';
  if (record !== undefined && options.compare !== undefined) return 'Give either --record or --compare, not both';
  if (record !== undefined && (options.legacy === 'reject' || options.era === '2026')) {
    return '--record saves what a 2025 client sees, so it cannot go with --legacy reject or --era 2026';
  }
  if (!(timeoutMs > 0 && timeoutMs <= LONGEST_TIMEOUT_MS)) {
    return `--timeout must be above 0 and at most ${LONGEST_TIMEOUT_MS / 1000} seconds`;
  }
  for (const url of legacyUrl ? [...urls, legacyUrl] : urls) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return `${url} is not an http:// or https:// URL`;
    const { username, password } = new URL(url);
    if (username || password) return 'Pass credentials with --header, not in the URL';
  }
  return undefined;
}
