import { isObject } from '../../workspace/is-object.js';
import type { PlayedStep, Transcript } from '../files/recording.js';
import type { Mask, Script } from '../files/script.js';
import { mapStrings, mapValues, parseJson } from '../json.js';

const MASKED = '<masked>';
const STAND_IN = /(<masked>|<uuid \d+>)/;
const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;

/** Masking twice changes nothing more, so a mask that is added later also works on an older recording. */
export function maskTranscript(transcript: Transcript, script: Script): Transcript {
  const uuids = new Map<string, number>();
  const steps = transcript.steps.map((played, index): PlayedStep => {
    const masks = [script.mask ?? {}, script.steps[index]?.mask ?? {}];
    const fields = masks.flatMap((mask) => mask.fields ?? []);
    const hide = <T>(value: T, numbers = uuids): T =>
      mapStrings(maskFields(value, fields, '') as T, (text) => maskText(text, masks, numbers));
    return {
      ...played,
      questions: hide(played.questions),
      outcomes: hide(played.outcomes),
      effects: hide(played.effects),
      // Their ids are not numbered with the others, since an older recording has no such messages.
      ...(played.logs && { logs: hide(played.logs, new Map()), progress: hide(played.progress, new Map()) }),
    };
  });
  return { ...transcript, steps };
}

/** A field is named by the end of its path, without array positions. Tools often return JSON as text. */
function maskFields(value: unknown, fields: readonly string[], path: string): unknown {
  if (fields.length === 0) return value;
  if (fields.some((field) => path.endsWith(`.${field}`))) return MASKED;
  if (Array.isArray(value)) return value.map((item) => maskFields(item, fields, path));
  if (isObject(value)) return mapValues(value, (item, key) => maskFields(item, fields, `${path}.${key}`));

  const embedded = typeof value === 'string' ? parseJson(value) : undefined;
  if (typeof embedded !== 'object') return value;
  const masked = JSON.stringify(maskFields(embedded, fields, path));
  return masked === JSON.stringify(embedded) ? value : masked;
}

function maskText(text: string, masks: readonly Mask[], uuids: Map<string, number>): string {
  // Numbered by first appearance, so an id that changes between a question and its result still shows.
  const numbered = (uuid: string): string => {
    if (!uuids.has(uuid)) uuids.set(uuid, uuids.size + 1);
    return `<uuid ${uuids.get(uuid)}>`;
  };
  let masked = masks.some((mask) => mask.uuids) ? text.replace(UUID, numbered) : text;
  for (const pattern of masks.flatMap((mask) => mask.patterns ?? [])) {
    const hide = (part: string): string => part.replace(new RegExp(pattern, 'g'), (found) => found && MASKED);
    masked = masked
      .split(STAND_IN)
      .map((part) => (STAND_IN.test(part) ? part : hide(part)))
      .join('');
  }
  return masked;
}
