import type { PlayedStep, Transcript } from '../files/recording.js';
import type { Script, Step } from '../files/script.js';
import { asObject, canonicalJson, without, type JsonObject } from '../json.js';
import { argumentsOf } from '../script/handle.js';
import type { Played } from '../script/play.js';
import type { Era, Transform } from '../types.js';
import { diffValues, type Difference } from './difference.js';
import { diffSchemas } from './schema.js';

export function diffSteps(before: Transcript, after: Played, script: Script, era: Era): Difference[] {
  const differences = after.transcript.steps.flatMap((played, index) => {
    const [recorded, step] = [before.steps[index], script.steps[index]];
    if (!recorded || !step) return [];
    const transform = likelyCause(step, played, before.steps.slice(0, index + 1), after, era);
    return diffStep(recorded, played, step).map((difference) => ({ transform, ...difference }));
  });
  if (after.halt) return differences;
  const announced = (place: string, was: string[] | undefined, is: string[] | undefined): Difference[] =>
    was && diffValues('', was, is).length > 0 ? [{ place, before: was, after: is, transform: 'subscriptions' }] : [];
  return [
    ...differences,
    ...announced('resource updates', before.updates, after.transcript.updates),
    // One too many only has a client fetch its list again.
    ...announced(
      'list changes',
      before.listChanges,
      after.transcript.listChanges?.filter((each) => before.listChanges?.includes(each)),
    ),
  ];
}

function diffStep(before: PlayedStep, after: PlayedStep, { times = 1 }: Step): Difference[] {
  // Calls at the same time finish in any order.
  const ordered = (items: JsonObject[]): JsonObject[] =>
    times === 1 ? items : items.toSorted((a, b) => canonicalJson(a).localeCompare(canonicalJson(b)));
  const lines = (text = ''): string => (times === 1 ? text : text.split('\n').sort().join('\n'));
  const place = after.step;
  const outcomes = ordered(after.outcomes);
  return [
    ...diffQuestions(place, ordered(before.questions), ordered(after.questions)),
    ...ordered(before.outcomes).flatMap((outcome, index) => diffOutcome(place, outcome, outcomes[index] ?? {})),
    ...(['logs', 'progress'] as const).flatMap((kind) =>
      before[kind] ? diffMessages(`${place} ${kind}`, ordered(before[kind]), ordered(after[kind] ?? [])) : [],
    ),
    // A file that was not watched in the recording has nothing to be compared with.
    ...Object.keys(after.effects)
      .filter((file) => file in before.effects)
      .flatMap((file) =>
        diffValues(`${place} added to ${file}`, lines(before.effects[file]), lines(after.effects[file])),
      ),
  ];
}

/** The text of a log message often holds a time or an id, so a change in that alone is a note. */
function diffMessages(place: string, before: JsonObject[], after: JsonObject[]): Difference[] {
  if (diffValues(place, before, after).length === 0) return [];
  const outline = (messages: JsonObject[]): JsonObject[] => messages.map((each) => without(each, 'data'));
  const harmless = diffValues(place, outline(before), outline(after)).length === 0;
  return [{ place, before, after, harmless, transform: 'logging' }];
}

function diffQuestions(place: string, before: JsonObject[], after: JsonObject[]): Difference[] {
  return Array.from({ length: Math.max(before.length, after.length) }, (_, index) => {
    const [here, was, is] = [`${place} question ${index + 1}`, before[index], after[index]];
    if (!was || !is) return [{ place: here, before: was, after: is }];
    return [
      ...diffValues(here, without(was, 'requestedSchema'), without(is, 'requestedSchema')),
      ...diffSchemas(`${here}.requestedSchema`, was.requestedSchema, is.requestedSchema),
    ];
  }).flat();
}

function diffOutcome(place: string, before: JsonObject, after: JsonObject): Difference[] {
  const [kind = ''] = Object.keys(before);
  const isSameKind = kind in after && asObject(before.result).isError === asObject(after.result).isError;
  return isSameKind ? diffValues(`${place} ${kind}`, before[kind], after[kind]) : [{ place, before, after }];
}

/** A result shows that something is wrong but not why, so this goes by what the step involves. */
function likelyCause(
  step: Step,
  played: PlayedStep,
  soFar: PlayedStep[],
  { transcript, handle }: Played,
  era: Era,
): Transform {
  if (played.outcomes.some(({ error }) => /resultType|ttlMs|cacheScope/.test(String(asObject(error).message)))) {
    return 'result-type';
  }
  if (step.subscribe) return 'subscriptions';
  const errors = played.outcomes.filter(({ error }) => error).length;
  if (errors > 0 && errors < played.outcomes.length) return 'entry';
  if (era === '2025' || played.outcomes.some(({ refused }) => refused)) return 'sdk-v2';
  if (played.questions.length > 0 || soFar.at(-1)?.questions.length) return 'mrtr';
  const tool = transcript.offer.tools.find(({ name }) => name === step.call);
  if (handle && handle.argument in argumentsOf(tool)) return 'handles';
  // A later call is where an effect that a question repeated comes to light.
  return soFar.some(({ questions }) => questions.length > 0) ? 'mrtr' : 'handles';
}
