import { constants, existsSync } from 'node:fs';
import { access, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../workspace/input-error.js';
import { asObject } from '../json.js';
import { conceal, reveal, type Secrets } from '../secrets.js';
import { readJson, validate } from './read-json.js';
import { describeStep, fingerprint, type Script } from './script.js';

const FORMAT = 'mcp-stateless-recording';
const FORMAT_VERSION = 1;

const object = z.record(z.string(), z.unknown());
const entries = z.array(object);

const offerSchema = z.object({
  serverName: z.string().optional(),
  instructions: z.string().optional(),
  capabilities: object,
  tools: entries,
  prompts: entries,
  resources: entries,
  resourceTemplates: entries,
});

const playedSchema = z.object({
  step: z.string(),
  fingerprint: z.string(),
  questions: entries,
  /** One `{ result }` or `{ error }` for each of the step's `times`. */
  outcomes: entries,
  /** What the step added to each watched file. */
  effects: z.record(z.string(), z.string()),
  /** What was sent during the step. Recordings of release 0.1 have neither. */
  logs: entries.optional(),
  progress: entries.optional(),
});

const transcriptSchema = z.object({
  offer: offerSchema,
  steps: z.array(playedSchema),
  /** Each client and resource for which a change was announced. */
  updates: z.array(z.string()),
  /** Each client and list for which a change was announced. */
  listChanges: z.array(z.string()).optional(),
  /** On HTTP, how far a client without credentials got: nowhere, through the handshake, or to the lists. */
  stranger: z.enum(['refused', 'greeted', 'served']).optional(),
});

export type Offer = z.infer<typeof offerSchema>;
export type PlayedStep = z.infer<typeof playedSchema>;
/** All that the clients of one era saw. */
export type Transcript = z.infer<typeof transcriptSchema>;
export type Admission = NonNullable<Transcript['stranger']>;

export async function readRecording(file: string, secrets: Secrets): Promise<Transcript> {
  const content = asObject(await readJson(file));
  const { format, formatVersion } = content;
  if (format !== FORMAT) throw new InputError(`${file}: not a recording; make one with verify --record`);
  if (formatVersion !== FORMAT_VERSION) {
    const advice = Number(formatVersion) > FORMAT_VERSION ? 'upgrade mcp-stateless' : 'record it again';
    const versions = `has format version ${String(formatVersion)}, and this release reads version ${FORMAT_VERSION}`;
    throw new InputError(`${file}: ${versions}; ${advice}`);
  }
  return reveal(validate(file, transcriptSchema, content), secrets);
}

/** Runs before any call is made, so that a mistyped path costs no side effects and no other file. */
export async function assertRecordable(file: string): Promise<void> {
  const exists = existsSync(file);
  if (exists && asObject(await readJson(file).catch(() => undefined)).format !== FORMAT) {
    throw new InputError(`${file}: exists and is not a recording, so it is left alone`);
  }
  await access(exists ? file : dirname(file), constants.W_OK).catch((error) => cannotWrite(file, error));
}

export async function writeRecording(file: string, transcript: Transcript, secrets: Secrets): Promise<void> {
  const content = { format: FORMAT, formatVersion: FORMAT_VERSION, ...conceal(transcript, secrets) };
  await writeFile(file, `${JSON.stringify(content, null, 2)}\n`).catch((error) => cannotWrite(file, error));
}

export function assertSameSteps(file: string, { steps: recorded }: Transcript, { steps }: Script): void {
  const changed = steps.findIndex((step, index) => fingerprint(step) !== recorded[index]?.fingerprint);
  const step = steps[changed];
  const fault = step ? `has no ${describeStep(step, changed)}` : recorded[steps.length] && 'has more steps';
  if (fault) throw new InputError(`${file}: was not recorded with this script (it ${fault}); record it again`);
}

function cannotWrite(file: string, { code }: NodeJS.ErrnoException): never {
  throw new InputError(`${file}: ${code === 'ENOENT' ? 'its folder does not exist' : `cannot be written (${code})`}`);
}
