import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, NoAnswer } from '../connect/no-answer.js';
import type { Target } from '../connect/target.js';
import type { PlayedStep, Transcript } from '../files/recording.js';
import { describeStep, fingerprint, FIRST_CLIENT, type Script, type Step } from '../files/script.js';
import { asObject, type JsonObject } from '../json.js';
import type { Era } from '../types.js';
import { Conversation } from './conversation.js';
import { findHandle, type Handle } from './handle.js';
import { Respondent, Variables, watchFiles } from './stage.js';

/** Notifications trail the call that causes them. */
const SETTLE_MS = 300;

export interface Performance {
  era: Era;
  script: Script;
  cwd: string;
  /** What the server did before, when that is known. */
  before?: Transcript;
}

export interface Played {
  transcript: Transcript;
  handle?: Handle;
  /** The step at which the script had to stop. */
  halt?: { step: string; reason: string };
}

/** Plays the script with the official client of one era. It throws when that client cannot get the lists. */
export async function play(target: Target, performance: Performance): Promise<Played> {
  const player = new Player(target, performance);
  try {
    return await player.play();
  } finally {
    await player.close();
  }
}

class Player {
  readonly #target: Target;
  readonly #performance: Performance;
  readonly #respondent: Respondent;
  readonly #variables = new Variables();
  readonly #conversations = new Map<string, Conversation>();
  readonly #updates = new Set<string>();
  #handle: Handle | undefined;

  constructor(target: Target, performance: Performance) {
    this.#target = target;
    this.#performance = performance;
    this.#respondent = new Respondent(performance.script.roots);
  }

  async play(): Promise<Played> {
    const { era, script, before } = this.#performance;
    const { offer } = await this.#conversation(script.steps[0]?.as);
    if (era === '2026') this.#handle = script.handle ?? findHandle(offer.tools, before?.offer.tools);

    const steps: PlayedStep[] = [];
    let halt: Played['halt'];
    for (const [index, step] of script.steps.entries()) {
      const label = describeStep(step, index);
      try {
        steps.push({ step: label, fingerprint: fingerprint(step), ...(await this.#playStep(step)) });
      } catch (error) {
        halt = { step: label, reason: messageOf(error) };
        break;
      }
    }
    if (!halt && script.steps.some((step) => step.subscribe)) await this.#awaitUpdates();
    return { transcript: { offer, steps, updates: [...this.#updates].sort() }, handle: this.#handle, halt };
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#conversations.values()].map(({ connection }) => connection.close()));
  }

  async #conversation(client: string = FIRST_CLIENT): Promise<Conversation> {
    const { era, script } = this.#performance;
    const conversation =
      this.#conversations.get(client) ??
      (await Conversation.open(this.#target, era, {
        ...script.clients?.[client],
        onQuestion: (method, params) => this.#respondent.answer(method, params),
        onResourceUpdated: (uri) => this.#updates.add(`${uri} to client ${client}`),
      }));
    this.#conversations.set(client, conversation);
    return conversation;
  }

  async #playStep(template: Step): Promise<Pick<PlayedStep, 'questions' | 'outcomes' | 'effects'>> {
    const step = this.#variables.fill(template);
    const conversation = step.wait === undefined ? await this.#conversation(step.as) : undefined;
    const gained = await watchFiles(this.#performance.script.watch ?? [], this.#performance.cwd);
    this.#respondent.begin(step);
    if (!conversation) await sleep(step.wait, undefined, { signal: this.#target.signal });

    const outcomes = conversation
      ? await Promise.all(Array.from({ length: step.times ?? 1 }, () => this.#outcome(conversation, step)))
      : [];
    const { questions, fault } = this.#respondent;
    if (fault) throw new Error(fault);
    this.#variables.save(step.save, outcomes[0]?.result ?? outcomes[0]);
    return { questions, outcomes, effects: await gained() };
  }

  async #outcome(conversation: Conversation, step: Step): Promise<JsonObject> {
    try {
      return { result: await this.#act(conversation, step) };
    } catch (error) {
      if (error instanceof NoAnswer) throw error;
      const { code, data } = asObject(error);
      return { error: { code, message: messageOf(error), data } };
    }
  }

  async #act(
    conversation: Conversation,
    { call, prompt, read, subscribe = '', arguments: args = {} }: Step,
  ): Promise<JsonObject> {
    if (call) return conversation.callTool(call, args, this.#handle);
    if (prompt) return conversation.connection.getPrompt(prompt, args);
    if (read) return conversation.connection.readResource(read);
    await conversation.connection.subscribe(subscribe);
    return {};
  }

  async #awaitUpdates(): Promise<void> {
    const expected = this.#performance.before?.updates.length ?? 0;
    const deadline = Date.now() + this.#target.timeoutMs;
    do await sleep(SETTLE_MS, undefined, { signal: this.#target.signal });
    while (this.#updates.size < expected && Date.now() < deadline);
  }
}
