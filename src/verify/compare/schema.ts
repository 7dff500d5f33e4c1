import { isObject } from '../../workspace/is-object.js';
import { asArray, asObject, without, type JsonObject } from '../json.js';
import { diffValues, keysOf, type Difference } from './difference.js';

const ONE_SCHEMA = new Set(['items', 'additionalProperties', 'propertyNames', 'contains', 'not', 'if', 'then', 'else']);
const MANY_SCHEMAS = new Set(['properties', 'patternProperties', 'dependentSchemas', 'prefixItems', 'anyOf', 'allOf']);

/**
 * Compares two JSON Schemas by what they say. SDK 1 writes draft 7, through zod-to-json-schema for zod 3;
 * SDK 2 writes draft 2020-12. References are followed in step, so recursive schemas end.
 */
export function diffSchemas(place: string, beforeRoot: unknown, afterRoot: unknown): Difference[] {
  const compared = new Map<JsonObject, Set<JsonObject>>();

  function diff(at: string, beforeNode: unknown, afterNode: unknown): Difference[] {
    if (!isObject(beforeNode) || !isObject(afterNode)) return diffValues(at, beforeNode, afterNode);
    const partners = compared.get(beforeNode) ?? new Set();
    if (partners.has(afterNode)) return [];
    compared.set(beforeNode, partners.add(afterNode));

    const before = simplify(dereference(beforeNode, beforeRoot));
    const after = simplify(dereference(afterNode, afterRoot));
    return keysOf(before, after).flatMap((keyword) => {
      const [here, was, is] = [`${at}.${keyword}`, before[keyword], after[keyword]];
      if (ONE_SCHEMA.has(keyword)) return diff(here, was, is);
      if (MANY_SCHEMAS.has(keyword)) {
        const [olds, news] = [{ ...(was as object) } as JsonObject, { ...(is as object) } as JsonObject];
        return keysOf(olds, news).flatMap((key) => diff(`${here}.${key}`, olds[key], news[key]));
      }
      // Zod 4 spells out the pattern behind a format such as `email`.
      if (keyword === 'pattern' && was === undefined && before.format !== undefined) return [];
      if (keyword === 'required' || keyword === 'enum' || keyword === 'type') return diffSets(here, was, is);
      return diffValues(here, was, is);
    });
  }

  return diff(place, beforeRoot, afterRoot);
}

function diffSets(place: string, before: unknown, after: unknown): Difference[] {
  const members = (value: unknown): string[] =>
    [value ?? []]
      .flat()
      .map((member) => JSON.stringify(member))
      .sort();
  const sorted = (value: unknown): unknown[] => members(value).map((member): unknown => JSON.parse(member));
  return diffValues(place, sorted(before), sorted(after)).length === 0 ? [] : [{ place, before, after }];
}

function dereference(node: JsonObject, root: unknown, followed: readonly unknown[] = []): JsonObject {
  // Draft 7 allows nothing beside a reference, so it is wrapped to carry a description.
  const [only, ...others] = asArray(node.allOf);
  if (isObject(only) && others.length === 0) return dereference({ ...only, ...without(node, 'allOf') }, root, followed);

  const { $ref } = node;
  if (typeof $ref !== 'string' || !/^#(\/|$)/.test($ref) || followed.includes($ref)) return node;
  const path = $ref.split('/').slice(1);
  const target = path.reduce(
    (holder, key) => (holder as JsonObject | undefined)?.[key.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
  return isObject(target) ? dereference({ ...target, ...without(node, '$ref') }, root, [...followed, $ref]) : node;
}

/** One spelling for what the generators write in several ways. It looks one level deep. */
function simplify(node: JsonObject): JsonObject {
  const schema = without(node, '$schema', '$defs', 'definitions', 'oneOf', 'additionalItems');
  if (node.oneOf) schema.anyOf ??= node.oneOf;
  if (Array.isArray(node.items)) Object.assign(schema, { prefixItems: node.items, items: node.additionalItems });

  // Zod 3 marks each object as closed, although it drops unknown keys just as zod 4 does.
  for (const keyword of ['additionalProperties', 'items']) {
    if (Object.keys(asObject(schema[keyword])).length === 0) delete schema[keyword];
  }
  if (JSON.stringify(schema.propertyNames) === '{"type":"string"}') delete schema.propertyNames;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;

  const branches = asArray(schema.anyOf).map(asObject);
  const allHaveOnly = (...keywords: string[]): boolean =>
    branches.length > 0 && branches.every((branch) => Object.keys(branch).sort().join() === keywords.join());
  const type = [...new Set(branches.flatMap((branch) => branch.type))];
  if (allHaveOnly('type')) return { ...without(schema, 'anyOf'), type };
  if (allHaveOnly('const', 'type'))
    return { ...without(schema, 'anyOf'), type, enum: branches.map((branch) => branch.const) };
  return schema;
}
