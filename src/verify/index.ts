import { once } from 'node:events';
import { count } from '../report/text.js';
import { judge, skip } from './check.js';
import { messageOf, NoAnswer } from './connect/no-answer.js';
import { checkErrors, checkHalt, describeOffer, observe, visit, type Visit } from './eras.js';
import { writeRecording } from './files/recording.js';
import { prepare, type Job } from './job.js';
import { conceal } from './secrets.js';
import { admissionOf2025, checkStrangers } from './strangers.js';
import type { Check, VerifyOptions, VerifyReport } from './types.js';
import { discover } from './wire/discovery.js';
import { checkResults } from './wire/results.js';
import { checkFallback, checkLegacyRefused, checkServing } from './wire/serving.js';

export type * from './types.js';

/** Drives a real server and reports what holds. Bad options or files throw an InputError before anything starts. */
export async function verify(options: VerifyOptions): Promise<VerifyReport> {
  const job = await prepare(options);
  let report: VerifyReport;
  try {
    options.signal?.throwIfAborted();
    const run = options.record === undefined ? check(job) : record(job, options.record);
    report = await Promise.race([run, interruption(job)]);
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    report = { outcome: 'unreachable', exitCode: 2, checks: [], error: error.message };
  } finally {
    await job.target.close();
  }
  return withoutSecrets(job, report.exitCode === 0 ? report : { ...report, stderr: job.target.stderr || undefined });
}

async function record(job: Job, file: string): Promise<VerifyReport> {
  const played = await observe(job, '2025').catch((error: unknown) => {
    throw new NoAnswer(messageOf(error));
  });
  job.target.signal.throwIfAborted();
  if (played.halt) return { outcome: 'failed', exitCode: 1, checks: checkHalt('2025', played) };

  const { offer, steps } = played.transcript;
  const stranger = await admissionOf2025(job.target);
  await writeRecording(file, { ...played.transcript, stranger }, job.keptFromFile);
  const title = `saved ${describeOffer(offer)}${steps.length > 0 ? ` and ${count(steps.length, 'step')}` : ''}`;
  const saved = judge({ id: 'record', title, expected: 'a recording' }, undefined);
  return { outcome: 'recorded', exitCode: 0, checks: [saved, ...checkErrors('2025', played)] };
}

async function check(job: Job): Promise<VerifyReport> {
  const { target, recording, options } = job;
  const discovery = options.era === '2025' ? undefined : await discover(target);
  const isLegacyServed = options.era !== '2026' && options.legacy !== 'reject';

  // The scripts go first, so that they meet the server in the state in which the recording met it.
  const legacy = isLegacyServed ? await visit(job, '2025', recording) : undefined;
  assertReached(discovery?.silence, discovery !== undefined, legacy);
  const before = recording ?? legacy?.played?.transcript;
  const modern = discovery?.reply && (await visit(job, '2026', before));

  const checks: Check[] = discovery ? [discovery.check] : [];
  if (discovery?.reply) {
    checks.push(...(await checkResults(target, discovery.reply)), ...(await checkServing(target)));
    if (isLegacyServed && !target.http) checks.push(await checkFallback(target));
    const stranger = recording?.stranger ?? (legacy?.played ? await admissionOf2025(target) : undefined);
    if (target.http) checks.push(await checkStrangers(target, stranger));
  } else if (discovery) {
    checks.push(skip({ id: '2026-served', title: 'the other 2026 checks' }, 'the server does not speak 2026-07-28'));
  }
  if (options.legacy === 'reject' && options.era !== '2026') checks.push(await checkLegacyRefused(target));
  checks.push(...(legacy?.checks ?? []), ...(modern?.checks ?? []));

  const hasFailed = checks.some(({ status }) => status === 'fail');
  return hasFailed ? { outcome: 'failed', exitCode: 1, checks } : { outcome: 'passed', exitCode: 0, checks };
}

/** A server that answers in either era has been reached. */
function assertReached(silence: NoAnswer | undefined, wasDiscoveryTried: boolean, legacy: Visit | undefined): void {
  if (silence && !legacy?.played) throw silence;
  if (!wasDiscoveryTried && legacy?.refusal instanceof NoAnswer) throw legacy.refusal;
}

async function interruption({ options: { signal }, target }: Job): Promise<never> {
  await once(signal ?? new EventTarget(), 'abort', { signal: target.signal });
  throw signal?.reason;
}

function withoutSecrets({ keptFromReport }: Job, report: VerifyReport): VerifyReport {
  const hide = <T>(text: T): T => conceal(text, keptFromReport);
  const checks = report.checks.map((line) => ({ ...line, actual: hide(line.actual) }));
  return { ...report, checks, error: hide(report.error), stderr: hide(report.stderr) };
}
