import { judge, skip, type Rule } from '../check.js';
import { messageOf } from '../connect/no-answer.js';
import type { Target } from '../connect/target.js';
import { asArray, asObject, canonicalJson, type JsonObject } from '../json.js';
import { allPages, ErrorCode, LISTS, type List } from '../protocol.js';
import type { Check } from '../types.js';
import { describeReply, modernRequest, withWire, type Reply, type Wire } from './wire.js';

const NO_SESSION: Rule = {
  id: 'no-session',
  title: 'no session is needed',
  expected: 'lists without an opening request, and no Mcp-Session-Id',
  transform: 'entry',
};
const RESULT_TYPE: Rule = {
  id: 'result-type',
  title: 'results have resultType',
  expected: 'resultType "complete"',
  transform: 'result-type',
};
const CACHE_FIELDS: Rule = {
  id: 'cache-fields',
  title: 'results have the cache fields',
  expected: 'ttlMs of 0 or more, and cacheScope "public" or "private"',
  transform: 'result-type',
};
const TOOL_ORDER: Rule = {
  id: 'tool-order',
  title: 'tools keep their order',
  expected: 'the same order each time',
  transform: 'cache',
};
const SAME_LISTS: Rule = {
  id: 'same-lists',
  title: 'two connections get the same lists',
  expected: 'the same entries',
  transform: 'initialize',
};

/** What one connection was given. */
interface Survey {
  replies: { method: string; reply: Reply }[];
  entries: Map<List, JsonObject[]>;
}

/** Checks the results that can be had without calling a tool. */
export async function checkResults(target: Target, discovery: Reply): Promise<Check[]> {
  const lists = LISTS.filter(({ capability }) => asObject(discovery.result?.capabilities)[capability]);
  const surveys: Survey[] = [];
  try {
    // Each replica is surveyed alone, or the turns could give all tool lists to one of them.
    for (const url of target.http?.urls ?? [undefined]) {
      await withWire(target, async (wire) => surveys.push(await survey(wire, lists), await survey(wire, lists)), url);
    }
    surveys.push(await withWire(target, (wire) => survey(wire, lists).then((found) => readOne(wire, found))));
  } catch (error) {
    const dependents = [RESULT_TYPE, CACHE_FIELDS, TOOL_ORDER, SAME_LISTS];
    return [judge(NO_SESSION, messageOf(error)), ...dependents.map((rule) => skip(rule, 'the lists did not come'))];
  }

  const replies = [{ method: 'server/discover', reply: discovery }, ...surveys.flatMap((found) => found.replies)];
  const where = (fault: string, holds: (reply: Reply) => boolean): string | undefined => {
    const methods = new Set(replies.filter(({ reply }) => !holds(reply)).map(({ method }) => method));
    return methods.size === 0 ? undefined : `${fault} in ${[...methods].join(', ')}`;
  };
  return [
    judge(
      NO_SESSION,
      where('an Mcp-Session-Id', ({ sessionId }) => sessionId === undefined),
    ),
    judge(
      RESULT_TYPE,
      where('no such value', ({ result }) => result?.resultType === 'complete'),
    ),
    judge(CACHE_FIELDS, where('no such values', hasCacheFields)),
    judge(TOOL_ORDER, changeOfOrder(surveys)),
    judge(SAME_LISTS, changeOfEntries(surveys)),
  ];
}

async function survey(wire: Wire, lists: readonly List[]): Promise<Survey> {
  const found: Survey = { replies: [], entries: new Map() };
  for (const list of lists) {
    const pages = await allPages<JsonObject>(async (params) => {
      const reply = await wire.send(modernRequest(list.method, params));
      // Many servers declare a capability and implement only part of it.
      if (reply.error?.code === ErrorCode.methodNotFound) return {};
      if (!reply.result) throw new Error(`${describeReply(reply)} for ${list.method}`);
      found.replies.push({ method: list.method, reply });
      return reply.result;
    });
    found.entries.set(
      list,
      pages.flatMap((page) => asArray(page[list.field]).map(asObject)),
    );
  }
  return found;
}

/** A read has cache fields too. One that fails or asks a question shows nothing about them. */
async function readOne(wire: Wire, found: Survey): Promise<Survey> {
  const uri = [...found.entries].find(([list]) => list.field === 'resources')?.[1][0]?.uri;
  if (typeof uri !== 'string') return found;
  const reply = await wire.send(modernRequest('resources/read', { uri }));
  if (reply.result?.contents) found.replies.push({ method: 'resources/read', reply });
  return found;
}

function hasCacheFields({ result: { ttlMs, cacheScope } = {} }: Reply): boolean {
  return Number.isInteger(ttlMs) && Number(ttlMs) >= 0 && (cacheScope === 'public' || cacheScope === 'private');
}

function changeOfOrder(surveys: readonly Survey[]): string | undefined {
  const orders = surveys.map(({ entries }) => (entries.get(LISTS[0]) ?? []).map(({ name }) => String(name)));
  const shared = orders.map((names) =>
    names.filter((name) => orders.every((other) => other.includes(name))).join(', '),
  );
  const other = shared.find((order) => order !== shared[0]);
  return other && `${shared[0]}; then ${other}`;
}

function changeOfEntries([first, ...others]: readonly Survey[]): string | undefined {
  const changed = new Set<string>();
  for (const [list, entries] of first?.entries ?? []) {
    const byText = (items: JsonObject[]): Map<string, unknown> =>
      new Map(items.map((item) => [canonicalJson(item), item[list.key]]));
    const ours = byText(entries);
    for (const theirs of others.map((other) => byText(other.entries.get(list) ?? []))) {
      for (const [text, name] of [...ours, ...theirs]) {
        if (!ours.has(text) || !theirs.has(text)) changed.add(`${list.noun} ${String(name)}`);
      }
    }
  }
  return changed.size === 0 ? undefined : `a difference in ${[...changed].join(', ')}`;
}
