import { count } from '../report/text.js';
import { judge, skip, type Rule } from './check.js';
import { diffOffers } from './compare/offer.js';
import { diffSteps } from './compare/steps.js';
import { toChecks } from './compare/to-checks.js';
import { inCommonWords } from './compare/wording.js';
import { messageOf } from './connect/no-answer.js';
import type { Offer, Transcript } from './files/recording.js';
import type { Job } from './job.js';
import { LISTS } from './protocol.js';
import { maskTranscript } from './script/mask.js';
import { play, type Played } from './script/play.js';
import type { Check, Era } from './types.js';

export interface Visit {
  checks: Check[];
  /** Absent when the client was not served. */
  played?: Played;
  refusal?: unknown;
}

/** Plays the script, and gives its transcript in the form that is saved and compared. */
export async function observe({ target, script, cwd }: Job, era: Era, before?: Transcript): Promise<Played> {
  const played = await play(target, { era, script, cwd, before });
  return { ...played, transcript: maskTranscript(inCommonWords(played.transcript, era), script) };
}

/** Sends the official client of an era to the server. `before` is the recording, or else what 2025 just saw. */
export async function visit(job: Job, era: Era, before: Transcript | undefined): Promise<Visit> {
  const served: Rule = {
    id: `${era}-served`,
    title: `a ${era} client is served`,
    expected: 'the official client to connect and get the lists',
    transform: 'entry',
  };
  let played: Played;
  try {
    played = await observe(job, era, before);
  } catch (refusal) {
    const fault = messageOf(refusal);
    const transform = /resultType|ttlMs|cacheScope/.test(fault) ? 'result-type' : 'entry';
    const hint = era === '2025' && /-32022/.test(fault) ? '; if that is meant, pass --legacy reject' : '';
    return { checks: [judge({ ...served, transform }, fault + hint)], refusal };
  }
  const checks = [
    judge(served, undefined),
    ...compareOffer(job, era, played),
    ...compareCalls(job, era, played, before),
  ];
  return { checks, played };
}

export function checkHalt(era: Era, { halt }: Played): Check[] {
  if (!halt) return [];
  return [judge({ id: `${era}-calls`, title: `${era}: ${halt.step}`, expected: 'the step to finish' }, halt.reason)];
}

export function describeOffer(offer: Offer): string {
  const counts = LISTS.filter(({ field }) => field === 'tools' || offer[field].length > 0);
  return counts.map(({ field, noun }) => count(offer[field].length, noun)).join(', ');
}

function compareOffer({ recording, keptFromReport }: Job, era: Era, { transcript, handle }: Played): Check[] {
  if (!recording) return [];
  const differences = diffOffers(recording.offer, transcript.offer, era, handle);
  const addition = handle ? `, plus ${handle.tool} and its argument "${handle.argument}"` : '';
  const claim = `${describeOffer(recording.offer)} as recorded${addition}`;
  return toChecks(`${era}-offer`, era, claim, differences, keptFromReport);
}

function compareCalls(job: Job, era: Era, played: Played, before: Transcript | undefined): Check[] {
  const { script, recording, keptFromReport } = job;
  const id = `${era}-calls`;
  if (script.steps.length === 0) {
    const title = `${era}: ${count(recording?.steps.length ?? 0, 'recorded step')}`;
    return recording?.steps.length ? [skip({ id, title }, 'pass --script to play them')] : [];
  }
  const halt = checkHalt(era, played);
  const steps = count(played.transcript.steps.length, 'step');
  if (!before)
    return [
      ...checkErrors(era, played),
      ...halt,
      skip({ id, title: `${era}: ${steps} played` }, 'no recording to compare with'),
    ];

  const differences = diffSteps(recording ? maskTranscript(before, script) : before, played, script, era);
  const checks = toChecks(id, era, `${steps} as ${recording ? 'recorded' : 'on 2025'}`, differences, keptFromReport);
  return halt.length > 0 ? [...checks.filter(({ status }) => status !== 'pass'), ...halt] : checks;
}

/** With nothing to compare against, an error may be what the script is after. The user should still see it. */
export function checkErrors(era: Era, { transcript }: Played): Check[] {
  return transcript.steps.flatMap(({ step, outcomes }): Check[] => {
    const failed = outcomes.find(({ result }) => !result || (result as { isError?: boolean }).isError);
    const title = `${era}: ${step} ends in an error`;
    return failed ? [{ id: `${era}-calls`, title, status: 'note', actual: JSON.stringify(failed) }] : [];
  });
}
