// `--store` and `--handle-name` on a server that is already migrated: the options that an earlier run wrote are changed.
import { pathOf, propertyNamed, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { isExternal } from '../../src/analysis/flow/values.js';
import { supportCallee } from '../../src/model/sdk.js';
import type { Settings } from '../settings.js';
import { redeemInRedis } from '../support/secret.js';
import { NOTHING, type Outcome } from '../transform.js';
import { DEFAULT_NAMES, handleNames } from './names.js';
import { SETTINGS_DIFFER } from './rules.js';

/** By support function, the option that says where its state lives, and what that is for each store. */
const STORES: Record<string, { option: string; memory?: [string, string]; redis: [module: string, name: string] }> = {
  enableHandles: { option: 'store', memory: ['memory-store', 'memoryStore'], redis: ['redis-store', 'redisStore'] },
  enableSessionHandles: {
    option: 'store',
    memory: ['memory-store', 'memoryStore'],
    redis: ['redis-store', 'redisStore'],
  },
  enableIdempotency: { option: 'store', redis: ['redis-keys', 'redisKeys'] },
  enableTasks: { option: 'directory', redis: ['redis-tasks', 'redisTasks'] },
};

export function changeOptions(model: Model, settings: Settings): Outcome {
  if ((!settings.isStoreNamed && !settings.handleName) || !model.mentions(/mcp-stateless\//)) return NOTHING;
  const draft = new Draft('handles:options', "Change the store or the handle's name");
  const reports = model
    .callsNamed(/^(?:mcp)?(?:[eE]nable|[bB]ridge|[rR]eplay)[A-Z]/)
    .filter(ts.isCallExpression)
    .flatMap((call) => {
      const name = supportCallee(model.flow, call) ?? '';
      return [
        ...(settings.isStoreNamed ? changeStore(model, draft, call, name, settings) : []),
        ...rename(model, draft, call, name, settings),
      ];
    });
  if (draft.edits.size > 0 && settings.isStoreNamed)
    draft.notes.push(
      'Handles that clients hold now do not move to the other store. They get an error that tells them to make a new one.',
    );
  return { drafts: draft.edits.size > 0 && reports.length === 0 ? [draft] : [], reports };
}

/** Whether a call of `enableHandles` keeps its handles in Redis. */
export function usesRedis({ flow }: Model, options: ts.Node): boolean {
  return flow.members(options, 'store').some((value) => isExternal(value, 'support', /^redisStore\(\)$/));
}

function changeStore(model: Model, draft: Draft, call: ts.CallExpression, name: string, { store }: Settings): Report[] {
  const [first, options] = call.arguments;
  if (/^(?:enable(?:Replay|Asks)|replayWhereAllowed)$/.test(name) && first) {
    if (store === 'redis' && !options) draft.wrap(first, '', `, ${redeemInRedis(draft, call)}`);
    if (store === 'memory' && options && isSupport(model, options, 'redeemInRedis'))
      draft.removeItems(call.arguments, [options]);
  }
  if (!Object.hasOwn(STORES, name) || !options) return [];
  const { option, ...kinds } = STORES[name]!;
  const literal = unwrap(options);
  const property = ts.isObjectLiteralExpression(literal) ? propertyNamed(literal, option) : undefined;
  const is = (kind: Settings['store']): boolean =>
    kinds[kind]
      ? model.flow
          .members(options, option)
          .some((value) => isExternal(value, 'support', new RegExp(`^${kinds[kind]![1]}\\b`)))
      : model.flow.members(options, option).length === 0;
  if (is(store)) return [];
  const isOwn =
    is(store === 'redis' ? 'memory' : 'redis') &&
    (!property || (ts.isPropertyAssignment(property) && !ts.isConditionalExpression(property.initializer)));
  if (!ts.isObjectLiteralExpression(literal) || !isOwn) return [SETTINGS_DIFFER.at(options, 'edited', '--store')];

  const wanted = kinds[store];
  const project = quoted(call, model.tree.packageOf(pathOf(call)).manifest.name ?? 'server');
  const value = wanted && `${draft.support(call, wanted[0], wanted[1])}${store === 'redis' ? `(${project})` : ''}`;
  if (!value) draft.removeItems(literal.properties, [property!]);
  else if (property) draft.replace(valueOfProperty(property), value);
  else draft.append(literal, [`${option}: ${value}`]);
  return [];
}

function rename(model: Model, draft: Draft, call: ts.CallExpression, name: string, settings: Settings): Report[] {
  const given = call.arguments.at(-1) && unwrap(call.arguments.at(-1)!);
  const nested =
    given && ts.isObjectLiteralExpression(given) && name.startsWith('bridge') && propertyNamed(given, 'handles');
  const options = nested ? valueOfProperty(nested) : /^enable(?:Session)?Handles$/.test(name) ? given : undefined;
  if (!options || !settings.handleName) return [];
  const current = model.flow
    .members(options, 'argument')
    .flatMap((value) => (value.kind === 'string' ? [value.node.text] : []));
  if ((current[0] ?? DEFAULT_NAMES.argument) === settings.handleName) return [];
  if (
    !ts.isObjectLiteralExpression(options) ||
    options.properties.some(
      (each) => !ts.isPropertyAssignment(each) && each.name?.getText() !== 'store' && each.name?.getText() !== 'tools',
    )
  )
    return [SETTINGS_DIFFER.at(options, 'edited', '--handle-name')];

  const added = Object.entries(handleNames(model, settings)).flatMap(([key, text]) => {
    const property = propertyNamed(options, key);
    if (property) draft.replace(valueOfProperty(property), quoted(call, text));
    return property ? [] : [`${key}: ${quoted(call, text)}`];
  });
  if (added.length > 0) draft.append(options, added);
  return [];
}

function isSupport({ flow }: Model, node: ts.Node, name: string): boolean {
  return flow
    .values(node)
    .some((value) => value.kind === 'external' && value.module === 'support' && value.path === name);
}
