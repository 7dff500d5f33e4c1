// SDK 2 throws for a handler or a notification whose capability was not declared. Early versions of SDK 1 did not.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { calledName, enclosingStatement, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code } from '../../src/edit/code.js';
import { addServerOption } from '../../src/edit/server-options.js';
import { sdkValues } from '../../src/model/sdk.js';
import { type ServerSite, serversOf } from '../../src/model/servers/servers.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { METHODS } from '../../src/model/methods.js';
import type { Migration } from './migration.js';
import { hasSdkBefore } from './versions.js';

const OWNER = /^(?:Server\(\)|McpServer\(\)\.server|Client\(\))$/;
const SENDERS = new Map([
  ['sendLoggingMessage', 'logging'],
  ['sendResourceUpdated', 'resources'],
  ['sendResourceListChanged', 'resources'],
  ['sendToolListChanged', 'tools'],
  ['sendPromptListChanged', 'prompts'],
  ['sendRootsListChanged', 'roots'],
]);

export function declareCapabilities(migration: Migration): void {
  const { model, flow, home, files, draft } = migration;
  const isBefore = (version: string): boolean => hasSdkBefore(model, home, version);
  if (!isBefore('1.22.0')) return;
  const calls = files.flatMap((file) => indexOf(file).calls);
  const isUnchecked = (capability: string): boolean => isBefore(capability === 'completions' ? '1.22.0' : '0.5.0');

  const needs = new Map<ts.Node, Map<string, ts.CallExpression>>();
  for (const call of calls.filter(ts.isCallExpression)) {
    const receiver = receiverOf(call);
    for (const capability of receiver ? capabilitiesFor(flow, call).filter(isUnchecked) : [])
      for (const { site = call } of sdkValues(flow, receiver!, OWNER)) {
        const needed = getOrCreate(needs, site, () => new Map());
        if (!needed.has(capability)) needed.set(capability, call);
      }
  }
  for (const [site, needed] of needs) {
    const capabilities = Object.fromEntries([...needed.keys()].map((name) => [name, '{}']));
    const owner: ServerSite | undefined =
      serversOf(model).find((each) => each.site === site) ??
      (ts.isNewExpression(site) ? { site, construction: site, isLowLevel: true } : undefined);
    if (owner && addServerOption(model, draft, owner, { capabilities })) continue;
    for (const [name, call] of [...needed].filter(([, each]) => calledName(each) === 'setRequestHandler'))
      draft.addBefore(
        enclosingStatement(call),
        code(call)`${receiverOf(call)!.getText()}.registerCapabilities({ ${name}: {} });`,
      );
  }
}

function capabilitiesFor(flow: Flow, call: ts.CallExpression): string[] {
  const [first] = call.arguments;
  const name = calledName(call) ?? '';
  if (SENDERS.has(name)) return [SENDERS.get(name)!];
  if (!first || !/^(?:setRequestHandler|notification)$/.test(name)) return [];
  const methods =
    name === 'notification'
      ? flow.members(first, 'method').flatMap((value) => (value.kind === 'string' ? [value.node.text] : []))
      : sdkValues(flow, first, /Schema$/).flatMap(({ path }) => METHODS.get(path) ?? []);
  return methods.flatMap((method) => {
    const group = method.replace('notifications/', '').split('/')[0]!;
    if (group === 'message' || group === 'completion') return group === 'message' ? 'logging' : 'completions';
    return /^(?:tools|prompts|resources|logging|sampling|roots)$/.test(group) ? group : [];
  });
}
