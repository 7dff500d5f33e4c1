import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { VARIABLE, type Script, type Step } from '../files/script.js';
import { asObject, mapStrings, parseJson, type JsonObject } from '../json.js';
import { ErrorCode } from '../protocol.js';

const ELICITATION_ACTIONS = ['accept', 'decline', 'cancel'];

/** Answers the server's questions from the script, and notes what was asked during a step. */
export class Respondent {
  questions: JsonObject[] = [];
  /** Why the script could not answer a question of this step. */
  fault: string | undefined;
  readonly #roots: Script['roots'];
  #answers: NonNullable<Step['answers']> = [];

  constructor(roots: Script['roots']) {
    this.#roots = roots;
  }

  begin({ answers = [], times = 1 }: Step): void {
    this.questions = [];
    this.fault = undefined;
    this.#answers = Array.from({ length: times }, () => answers).flat();
  }

  answer(method: string, params: JsonObject): JsonObject {
    // Not noted: a 2025 server asks for roots once, and a 2026 server in each call that needs them.
    if (method === 'roots/list') return { roots: this.#roots ?? [] };
    const isSampling = method === 'sampling/createMessage';
    if (!isSampling && method !== 'elicitation/create') {
      throw Object.assign(new Error('Method not found'), { code: ErrorCode.methodNotFound });
    }

    this.questions.push({ method, ...params });
    const answer = this.#answers.shift();
    if (isSampling && typeof answer === 'string') {
      return { role: 'assistant', model: 'scripted', content: { type: 'text', text: answer } };
    }
    if (typeof answer === 'object') return isSampling ? answer : { action: 'accept', content: answer };
    if (answer !== undefined && ELICITATION_ACTIONS.includes(answer)) return { action: answer };

    const question = JSON.stringify(params.message ?? params.messages);
    this.fault ??= `no answer in the script for ${question}`;
    if (answer !== undefined) this.fault += `; use "accept", "decline", "cancel" or an object of fields`;
    if (isSampling) throw new Error('The script has no answer for this question');
    return { action: 'cancel' };
  }
}

/** Values that one step saves from its result and later steps use as `{{name}}`. */
export class Variables {
  readonly #values = new Map<string, unknown>();

  /** A path reaches into JSON text too, as in `content.0.text.id`. */
  save(paths: Step['save'], result: unknown): void {
    for (const [name, path] of Object.entries(paths ?? {})) {
      const value = path.split('.').reduce((holder: unknown, key) => {
        const parsed = typeof holder === 'string' ? parseJson(holder) : holder;
        return Array.isArray(parsed) ? parsed[Number(key)] : asObject(parsed)[key];
      }, result);
      if (value === undefined) throw new Error(`nothing at ${path} to save, in ${JSON.stringify(result)}`);
      this.#values.set(name, value);
    }
  }

  fill(step: Step): Step {
    return mapStrings(step, (text) => {
      const whole = text.slice(2, -2);
      if (text === `{{${whole}}}` && this.#values.has(whole)) return this.#values.get(whole);
      return text.replace(VARIABLE, (found, name: string) => String(this.#values.get(name) ?? found));
    });
  }
}

/** Notes the files as they are. The function that it returns tells what each has gained since. */
export async function watchFiles(
  files: readonly string[],
  cwd: string,
): Promise<() => Promise<Record<string, string>>> {
  const readAll = (): Promise<string[]> =>
    Promise.all(files.map((file) => readFile(resolve(cwd, file), 'utf8').catch(() => '')));
  const before = await readAll();
  return async () => {
    const gained = (await readAll()).map((text, index) => {
      const earlier = before[index] ?? '';
      return [files[index], text.startsWith(earlier) ? text.slice(earlier.length) : text];
    });
    return Object.fromEntries(gained) as Record<string, string>;
  };
}
