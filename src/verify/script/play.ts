import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, NoAnswer } from '../connect/no-answer.js';
import type { Target } from '../connect/target.js';
import type { PlayedStep, Transcript } from '../files/recording.js';
import { describeStep, fingerprint, FIRST_CLIENT, type Script, type Step } from '../files/script.js';
import { asObject, without, type JsonObject } from '../json.js';
import { LISTS } from '../protocol.js';
import type { Era } from '../types.js';
import { Conversation } from './conversation.js';
import { findHandle, type Handle } from './handle.js';
import { Respondent, Variables, watchFiles } from './stage.js';

/** Notifications trail the call that causes them. */
const STRAGGLERS_MS = 50;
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
  readonly #listChanges = new Set<string>();
  #logs: JsonObject[] = [];
  #progress: JsonObject[] = [];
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
    if (!halt && steps.length > 0) await this.#awaitAnnouncements();
    const [updates, listChanges] = [[...this.#updates].sort(), [...this.#listChanges].sort()];
    return { transcript: { offer, steps, updates, listChanges }, handle: this.#handle, halt };
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#conversations.values()].map(({ connection }) => connection.close()));
  }

  async #conversation(client: string = FIRST_CLIENT): Promise<Conversation> {
    const { era, script } = this.#performance;
    const known = this.#conversations.get(client);
    if (known) return known;
    const conversation = await Conversation.open(this.#target, era, {
      ...script.clients?.[client],
      onQuestion: (method, params) => this.#respondent.answer(method, params),
      onNotification: (method, params) => this.#note(client, method, params),
    });
    this.#conversations.set(client, conversation);
    if (script.steps.length === 0) return conversation;
    await conversation.connection.listenToAll();
    // What a server says to a new client belongs to no step.
    await sleep(STRAGGLERS_MS, undefined, { signal: this.#target.signal });
    for (const list of LISTS) this.#listChanges.delete(`${list.capability} to client ${client}`);
    return conversation;
  }

  #note(client: string, method: string, params: JsonObject): void {
    const list = /^notifications\/(\w+)\/list_changed$/.exec(method)?.[1];
    if (list) this.#listChanges.add(`${list} to client ${client}`);
    else if (method === 'notifications/resources/updated')
      this.#updates.add(`${String(params.uri)} to client ${client}`);
    else if (method === 'notifications/message') this.#logs.push(without(params, '_meta'));
    else if (method === 'notifications/progress') this.#progress.push(without(params, '_meta', 'progressToken'));
  }

  async #playStep(template: Step): Promise<Omit<PlayedStep, 'step' | 'fingerprint'>> {
    const step = this.#variables.fill(template);
    const conversation = step.wait === undefined ? await this.#conversation(step.as) : undefined;
    const gained = await watchFiles(this.#performance.script.watch ?? [], this.#performance.cwd);
    this.#respondent.begin(step);
    [this.#logs, this.#progress] = [[], []];
    if (!conversation) await sleep(step.wait, undefined, { signal: this.#target.signal });

    const outcomes = conversation
      ? await Promise.all(Array.from({ length: step.times ?? 1 }, () => this.#outcome(conversation, step)))
      : [];
    const { questions, fault } = this.#respondent;
    if (fault) throw new Error(fault);
    this.#variables.save(step.save, outcomes[0]?.result ?? outcomes[0]);
    // A 2025 server may log on another stream than that of the call. A 2026 client hears nothing outside a call.
    if (conversation?.connection.capabilities.logging)
      await sleep(STRAGGLERS_MS, undefined, { signal: this.#target.signal });
    const sent = conversation && !step.subscribe ? { logs: [...this.#logs], progress: [...this.#progress] } : {};
    return { questions, outcomes, effects: await gained(), ...sent };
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

  async #awaitAnnouncements(): Promise<void> {
    const { updates = [], listChanges = [] } = this.#performance.before ?? {};
    const isMissing = (): boolean =>
      this.#updates.size < updates.length || listChanges.some((each) => !this.#listChanges.has(each));
    const deadline = Date.now() + this.#target.timeoutMs;
    do await sleep(SETTLE_MS, undefined, { signal: this.#target.signal });
    while (isMissing() && Date.now() < deadline);
  }
}
