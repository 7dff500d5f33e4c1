// With --legacy reject: refuses 2025 clients, and removes the code that served only them.
import { Draft } from '../../src/edit/draft.js';
import { quoted } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { modernCalls } from '../../src/model/entries/entry-points.js';
import { supportCallee } from '../../src/model/sdk.js';
import { handlersOf } from '../../src/model/servers/servers.js';
import { enclosingStatement, pathOf, propertyNamed } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome } from '../transform.js';
import { removeWithDependencies } from './dead-code.js';
import { type Retirement, dropSessionHeader, idleTransportUses, keepOnlyModern, sessionLeftovers } from './sessions.js';

export function retire2025(model: Model, { legacy }: Settings): Outcome {
  if (legacy !== 'reject' || modernCalls(model).length === 0) return NOTHING;
  const folderOf = (node: ts.Node): string => model.tree.packageOf(pathOf(node)).folder;
  const parts = new Map<string, Retirement>();
  const partFor = (node: ts.Node): Retirement =>
    getOrCreate(parts, folderOf(node), () => {
      const id = folderOf(node) === '.' ? 'retire-2025' : `retire-2025:${folderOf(node)}`;
      return {
        draft: new Draft(id, 'Refuse 2025 clients, and remove what only served them', ['entry']),
        removed: [],
        gone: [],
      };
    });

  const isInRoute = (call: ts.Node): boolean => supportCallee(model.flow, call)?.startsWith('serveModern') ?? false;
  for (const { node } of modernCalls(model)) if (!isInRoute(node)) refuse2025(partFor(node).draft, node);
  for (const test of model.callsNamed(/isModernRequest$/i).filter((call) => supportCallee(model.flow, call)))
    keepOnlyModern(model, partFor(test), test);
  const leftovers = modernCalls(model).some(({ node }) => isInRoute(node))
    ? sessionLeftovers(
        model,
        [...parts.values()].flatMap(({ removed }) => removed),
      )
    : [];
  for (const leftover of leftovers) {
    const { draft, removed, gone } = partFor(leftover);
    if (ts.isIfStatement(leftover) && leftover.elseStatement) {
      draft.replaceRange(leftover, leftover.getStart(), leftover.elseStatement.getStart(), '');
      gone.push(leftover.expression, leftover.thenStatement);
    } else removed.push(leftover);
  }
  for (const { registration } of handlersOf(model).filter(
    ({ method }) => method === 'ping' || method === 'logging/setLevel',
  )) {
    partFor(registration).removed.push(enclosingStatement(registration));
  }
  for (const [folder, { draft, removed, gone }] of parts) {
    removed.push(...idleTransportUses(model, folder, [...removed, ...gone]));
    const all = removeWithDependencies(model, draft, removed, gone);
    for (const file of model.flow.files) if (folderOf(file) === folder) dropSessionHeader(draft, file, all);
  }
  return { drafts: [...parts.values()].map(({ draft }) => draft).filter(({ edits }) => edits.size > 0), reports: [] };
}

function refuse2025(draft: Draft, call: ts.CallExpression): void {
  const [factory, options] = call.arguments;
  const setting = `legacy: ${quoted(call, 'reject')}`;
  if (!factory || /\blegacy: ['"]reject['"]/.test(options?.getText() ?? '')) return;
  if (!options) return draft.replaceRange(call, factory.end, factory.end, `, { ${setting} }`);
  if (!ts.isObjectLiteralExpression(options)) return draft.wrap(options, '{ ...', `, ${setting} }`);
  const existing = propertyNamed(options, 'legacy');
  return existing ? draft.replace(existing, setting) : draft.append(options, [setting]);
}
