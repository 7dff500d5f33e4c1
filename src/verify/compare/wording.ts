import type { PlayedStep, Transcript } from '../files/recording.js';
import { asArray, asObject, mapStrings, without, type JsonObject } from '../json.js';
import { ErrorCode } from '../protocol.js';
import type { Era } from '../types.js';

const SDK_1_PREFIX = /MCP error -?\d+: /g;

/** The SDK's own refusals. Its releases word them differently, and send some as results and some as errors. */
const REFUSALS: [RegExp, string][] = [
  [/^(Input validation error: |Invalid arguments for (tool|prompt) )/, 'invalid arguments'],
  [/^(Output validation error: |Invalid structured content for tool )/, 'invalid output'],
  [/^Tool \S+ (not found|disabled)$/, 'no such tool'],
];
const MISSING_RESOURCE = /^Resource (?:not found: (\S+)|(\S+) not found)$/;

/** Takes out of a transcript what the SDK or the era words differently by itself. */
export function inCommonWords(transcript: Transcript, era: Era): Transcript {
  const steps = transcript.steps.map((played): PlayedStep => ({
    ...played,
    questions: played.questions.map(commonQuestion),
    outcomes: mapStrings(played.outcomes, (text) => text.replace(SDK_1_PREFIX, '')).map(({ result, error }) =>
      error ? commonError(asObject(error), era) : commonResult(asObject(result)),
    ),
  }));
  return { ...transcript, steps };
}

function commonQuestion(question: JsonObject): JsonObject {
  return without(question, '_meta', 'elicitationId', ...(question.mode === 'form' ? ['mode'] : []));
}

function commonError({ code, message, data }: JsonObject, era: Era): JsonObject {
  const refusal = code === ErrorCode.invalidParams && refusalIn(message);
  if (refusal) return refusal;
  // A 2026 client must not get the old number, so there it stays and shows as a difference.
  const renumbered = era === '2025' && code === ErrorCode.legacyResourceNotFound ? ErrorCode.invalidParams : code;
  const missing = MISSING_RESOURCE.exec(String(message));
  if (missing) return { error: { code: renumbered, message: `Resource not found: ${missing[1] ?? missing[2]}` } };
  return { error: { code: renumbered, message, data } };
}

function commonResult(result: JsonObject): JsonObject {
  const content = asArray(result.content);
  const refusal = result.isError === true && refusalIn(asObject(content[0]).text);
  if (refusal) return refusal;

  const common = without(result, '_meta', 'resultType', 'ttlMs', 'cacheScope', ...(result.isError ? [] : ['isError']));
  const meta = Object.entries(asObject(result._meta)).filter(([key]) => !key.startsWith('io.modelcontextprotocol/'));
  if (meta.length > 0) common._meta = Object.fromEntries(meta);
  if (content.length === 0 && result.structuredContent !== undefined) {
    common.content = [{ type: 'text', text: JSON.stringify(result.structuredContent) }];
  }
  return { result: common };
}

function refusalIn(text: unknown): JsonObject | undefined {
  const kind = REFUSALS.find(([pattern]) => pattern.test(String(text)))?.[1];
  return kind === undefined ? undefined : { refused: kind };
}
