import { createHash } from 'node:crypto';
import { z } from 'zod';
import { InputError } from '../../workspace/input-error.js';
import { canonicalJson, without } from '../json.js';
import { readJson, validate } from './read-json.js';

export const FIRST_CLIENT = 'default';
export const VARIABLE = /\{\{(\w+)\}\}/g;

const ACTIONS = ['call', 'prompt', 'read', 'subscribe', 'wait'] as const;

const object = z.record(z.string(), z.unknown());
const name = z.string().min(1);
const pattern = name.refine(isRegExp, 'not a regular expression');

const maskSchema = z.strictObject({
  fields: z.array(name).optional(),
  patterns: z.array(pattern).optional(),
  uuids: z.boolean().optional(),
});

const stepSchema = z
  .strictObject({
    call: name.optional(),
    prompt: name.optional(),
    read: name.optional(),
    subscribe: name.optional(),
    wait: z.int().min(0).max(600_000).optional(),
    arguments: object.optional(),
    answers: z.array(z.union([z.string(), object])).optional(),
    as: name.optional(),
    times: z.int().min(1).max(100).optional(),
    save: z.record(z.string().regex(/^\w+$/), name).optional(),
    mask: maskSchema.optional(),
  })
  .refine(
    (step) => ACTIONS.filter((action) => step[action] !== undefined).length === 1,
    `needs exactly one of ${ACTIONS.join(', ')}`,
  );

const clientSchema = z.strictObject({
  name: name.optional(),
  capabilities: object.optional(),
  headers: z.record(z.string(), z.string()).refine(areHeaders, 'not valid HTTP headers').optional(),
});

const scriptSchema = z.strictObject({
  steps: z.array(stepSchema),
  clients: z.record(z.string(), clientSchema).optional(),
  roots: z.array(z.strictObject({ uri: z.string().startsWith('file://'), name: z.string().optional() })).optional(),
  watch: z.array(name).optional(),
  mask: maskSchema.optional(),
  handle: z.strictObject({ tool: name, argument: name }).optional(),
});

export type Mask = z.infer<typeof maskSchema>;
export type Step = z.infer<typeof stepSchema>;
export type Script = z.infer<typeof scriptSchema>;

export async function readScript(file: string): Promise<Script> {
  const script = validate(file, scriptSchema, await readJson(file));
  const both = script.steps.findIndex((step) => step.save && step.times);
  if (both >= 0) throw new InputError(`${file}: steps[${both}]: save cannot be used with times`);
  return script;
}

export function describeStep(step: Step, index: number): string {
  const action = ACTIONS.find((candidate) => step[candidate] !== undefined) ?? 'wait';
  return `step ${index + 1} (${action} ${step[action]}${step.as ? ` as ${step.as}` : ''})`;
}

/** Ties a recorded outcome to its step without saving the arguments and answers. Masks may change freely. */
export function fingerprint(step: Step): string {
  return createHash('sha256')
    .update(canonicalJson(without(step, 'mask')))
    .digest('hex')
    .slice(0, 12);
}

export function areHeaders(headers: Readonly<Record<string, string>>): boolean {
  return succeeds(() => new Headers(headers));
}

function isRegExp(source: string): boolean {
  return succeeds(() => new RegExp(source));
}

function succeeds(build: () => unknown): boolean {
  try {
    build();
    return true;
  } catch {
    return false;
  }
}
