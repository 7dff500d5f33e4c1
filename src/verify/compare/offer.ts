import type { Offer } from '../files/recording.js';
import { asArray, asObject, without, type JsonObject } from '../json.js';
import { LISTS, type List } from '../protocol.js';
import { argumentsOf, type Handle } from '../script/handle.js';
import { matchesRecorded } from '../secrets.js';
import type { Era } from '../types.js';
import { diffValues, keysOf, type Difference } from './difference.js';
import { diffSchemas } from './schema.js';

const IDEMPOTENCY_KEY = 'idempotency_key';

export function diffOffers(before: Offer, offered: Offer, era: Era, handle: Handle | undefined): Difference[] {
  const after = era === '2026' ? withoutAdditions(offered, before, handle) : offered;
  const canSubscribe = ({ capabilities }: Offer): boolean => asObject(capabilities.resources).subscribe === true;
  return [
    ...blame('initialize', diffValues('server name', before.serverName, after.serverName)),
    ...blame('initialize', diffValues('instructions', before.instructions, after.instructions)),
    ...blame(
      'subscriptions',
      diffValues('capabilities.resources.subscribe', canSubscribe(before), canSubscribe(before) && canSubscribe(after)),
    ),
    ...LISTS.flatMap((list) => diffList(list, before[list.field], after[list.field])).map((difference) => ({
      transform:
        era === '2025' && /\b(create_)?handle\b/.test(difference.place) ? ('handles' as const) : ('sdk-v2' as const),
      ...difference,
    })),
  ];
}

function blame(transform: Difference['transform'], differences: Difference[]): Difference[] {
  return differences.map((difference) => ({ ...difference, transform }));
}

/** Takes out what a migration adds on purpose for 2026 clients. */
function withoutAdditions(offer: Offer, before: Offer, handle: Handle | undefined): Offer {
  const original = new Map(before.tools.map((tool) => [tool.name, tool]));
  const tools = offer.tools
    .filter(({ name }) => name !== handle?.tool || original.has(name))
    .map((tool) => {
      const schema = asObject(tool.inputSchema);
      const required = asArray(schema.required);
      const added = [
        ...(handle ? [handle.argument] : []),
        ...(required.includes(IDEMPOTENCY_KEY) ? [] : [IDEMPOTENCY_KEY]),
      ].filter((name) => !(name in argumentsOf(original.get(tool.name))));
      const properties = without(argumentsOf(tool), ...added);
      return {
        ...tool,
        inputSchema: { ...schema, properties, required: required.filter((name) => !added.includes(String(name))) },
      };
    });
  // The instructions may go on to explain the handle.
  const isExtended = handle && offer.instructions?.includes(before.instructions ?? '');
  return { ...offer, tools, instructions: isExtended ? before.instructions : offer.instructions };
}

function diffList(list: List, before: readonly JsonObject[], after: readonly JsonObject[]): Difference[] {
  const news = byKey(after, list.key);
  // A recorded name may hold the placeholder of an environment value.
  const currentName = (name: string): string =>
    name in news ? name : (Object.keys(news).find((other) => matchesRecorded(name, other)) ?? name);
  const renamed = before.map((entry) => ({ ...entry, [list.key]: currentName(String(entry[list.key])) }));
  const olds = byKey(renamed, list.key);
  return keysOf(olds, news).flatMap((name): Difference[] => {
    const [place, was, is] = [`${list.noun} ${name}`, olds[name], news[name]];
    if (!was || !is) return [{ place, before: was && 'listed', after: is && 'listed' }];
    if (list.field === 'tools') return diffTool(place, was, is);
    return list.field === 'prompts' ? diffPrompt(place, was, is) : diffValues(place, was, is);
  });
}

function diffTool(place: string, before: JsonObject, after: JsonObject): Difference[] {
  // SDK 1 wrote `execution` on each tool, to say that it is not a task.
  const rest = (tool: JsonObject): JsonObject => {
    const isTask = (asObject(tool.execution).taskSupport ?? 'forbidden') !== 'forbidden';
    return without(tool, 'inputSchema', 'outputSchema', ...(isTask ? [] : ['execution']));
  };
  return [
    ...diffValues(place, rest(before), rest(after)),
    ...diffSchemas(`${place}.inputSchema`, before.inputSchema, after.inputSchema),
    ...diffSchemas(`${place}.outputSchema`, before.outputSchema, after.outputSchema),
  ];
}

function diffPrompt(place: string, before: JsonObject, after: JsonObject): Difference[] {
  const keyed = (prompt: JsonObject): JsonObject => {
    const described = asArray(prompt.arguments).map((argument) => ({ required: false, ...asObject(argument) }));
    return { ...prompt, arguments: byKey(described, 'name') };
  };
  // With zod 4, SDK 1 took an argument with a default for required, and missed descriptions under `optional()`.
  const isCorrection = (difference: Difference): boolean =>
    difference.place.startsWith(`${place}.arguments.`) &&
    ((difference.place.endsWith('.required') && difference.after === false) ||
      (difference.place.endsWith('.description') && difference.before === undefined));
  return diffValues(place, keyed(before), keyed(after)).map((difference) =>
    isCorrection(difference) ? { ...difference, harmless: true } : difference,
  );
}

function byKey(entries: readonly JsonObject[], key: string): Record<string, JsonObject | undefined> {
  // No prototype, since a tool may be named `constructor`.
  return Object.setPrototypeOf(Object.fromEntries(entries.map((entry) => [String(entry[key]), entry])), null);
}
