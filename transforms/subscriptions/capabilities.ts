// The SDK sends a 2026 client only those changes that the server's capabilities declare.
import type { Draft } from '../../src/edit/draft.js';
import { addServerOption } from '../../src/edit/server-options.js';
import type { Model } from '../../src/model/model.js';
import type { Change } from '../../src/model/notifications/sends.js';
import { type ServerSite, serversAt } from '../../src/model/servers/servers.js';
import { receiverOf } from '../../src/analysis/syntax/syntax.js';
import type { Value } from '../../src/analysis/flow/values.js';

const CAPABILITIES: Record<Change, [feature: string, flag: string]> = {
  resourceUpdated: ['resources', 'subscribe'],
  resourcesChanged: ['resources', 'listChanged'],
  toolsChanged: ['tools', 'listChanged'],
  promptsChanged: ['prompts', 'listChanged'],
};

/** The capabilities that these changes need and the server does not mention. */
export function missingCapabilities(model: Model, server: ServerSite, changes: Set<Change>): [string, string][] {
  const { flow } = model;
  const options = server.construction?.arguments?.[1];
  const later = model
    .callsNamed(/^registerCapabilities$/)
    .filter((call) => receiverOf(call) && call.arguments?.[0] && serversAt(model, receiverOf(call)!).includes(server));
  const declared = [
    ...(options ? flow.members(options, 'capabilities') : []),
    ...later.flatMap((call) => flow.values(call.arguments![0]!)),
  ];
  const mentions = (value: Value, flag: string): boolean =>
    value.kind === 'object' && value.node.getText().includes(flag);
  return (
    [...changes]
      .map((change) => CAPABILITIES[change])
      // McpServer declares `listChanged` by itself.
      .filter(([, flag]) => server.isLowLevel || flag === 'subscribe')
      .filter(
        ([feature, flag]) =>
          !declared.some((each) => flow.memberOf(each, feature).some((value) => mentions(value, flag))),
      )
  );
}

/** False where the server's options cannot be edited. */
export function declare(model: Model, draft: Draft, server: ServerSite, missing: [string, string][]): boolean {
  const features = [...new Set(missing.map(([feature]) => feature))];
  const flagsOf = (wanted: string): Record<string, string> =>
    Object.fromEntries(missing.filter(([feature]) => feature === wanted).map(([, flag]) => [flag, 'true']));
  return addServerOption(model, draft, server, {
    capabilities: Object.fromEntries(features.map((each) => [each, flagsOf(each)])),
  });
}
