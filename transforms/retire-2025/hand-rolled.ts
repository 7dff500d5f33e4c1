// Makes a hand-rolled server refuse 2025 clients, and removes the branches and routes that only they used.
import { removeBranch } from '../../src/edit/branch-removal.js';
import { code } from '../../src/edit/code.js';
import { Draft } from '../../src/edit/draft.js';
import type { Branch } from '../../src/model/hand-rolled/branches.js';
import { type Endpoint, endpointsOf, otherRoute } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { supportCallee } from '../../src/model/sdk.js';
import { contains, findAll, isStatementList } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome } from '../transform.js';

export function handRolledRetire(model: Model, { legacy }: Settings): Outcome {
  if (legacy !== 'reject') return NOTHING;
  const all = endpointsOf(model);
  const open = all.filter(({ installed }) => installed.get('serve2026')?.arguments.length === 1);
  const drafts = open.map(
    (endpoint) =>
      new Draft(`retire-2025:${endpoint.id}`, 'Refuse 2025 clients, and remove what only they used', [
        `entry:${endpoint.id}`,
      ]),
  );
  open.forEach((endpoint, index) => {
    const draft = drafts[index]!;
    const call = endpoint.installed.get('serve2026')!;
    draft.replaceRange(call, call.arguments[0]!.end, call.arguments[0]!.end, code(call)`, { legacy: 'reject' }`);
    const sharers = (branch: Branch): Endpoint[] => all.filter(({ branches }) => branches.includes(branch));
    const unused = endpoint.branches.filter(
      (branch) =>
        sharers(branch)[0] === endpoint &&
        sharers(branch).every((each) => open.includes(each) && isUnused(each, branch)),
    );
    const removed: Branch[] = [];
    for (const branch of unused)
      if (!removed.some((other) => areEntangled(other, branch)) && removeBranch(model, draft, branch))
        removed.push(branch);
    // A shared branch goes only when every entry point has stopped using it.
    draft.needs.push(
      ...removed
        .flatMap(sharers)
        .filter((each) => each !== endpoint)
        .map(({ id }) => `retire-2025:${id}`),
    );
    if (endpoint.isHttp) removeRoutes(model, draft, endpoint);
    if (endpoint.installed.has('enableSessions') || endpoint.installed.has('enableSessionHandles'))
      draft.notes.push(
        "The server's session code stays, since each 2026 request runs in one of its sessions. No client can open one.",
      );
  });
  return { drafts, reports: [] };
}

function isUnused({ installed }: Endpoint, { name }: Branch): boolean {
  return name === 'ping' || (name === 'logging/setLevel' && installed.get('relayLogs')?.arguments.length !== 2);
}

/** Two labels of one branch. The second stays, since the edits of both would overlap. */
function areEntangled(a: Branch, b: Branch): boolean {
  return a.body[0] === b.body[0] && ts.isBinaryExpression(a.node);
}

function removeRoutes(model: Model, draft: Draft, endpoint: Endpoint): void {
  for (const verb of ['GET', 'DELETE'] as const) {
    const { entry } = otherRoute(model, endpoint, verb);
    const statement = entry?.node.parent;
    if (!entry || !statement || !ts.isExpressionStatement(statement) || !isStatementList(statement.parent)) continue;
    if (supportCallee(model.flow, entry.handlers.at(-1)!) || contains(statement, endpoint.call)) continue;
    // One that only says "method not allowed" is what 2026 asks for, and any other page is not the protocol's.
    const isProtocol = verb === 'DELETE' || /event-stream|streamSSE|session/i.test(statement.getText());
    const strandsName = findAll(statement, ts.isIdentifier).some((use) => {
      const binding = bindingOf(use);
      return (
        binding &&
        !contains(statement, binding.declaration) &&
        binding.references.every((each) => contains(statement, each))
      );
    });
    if (isProtocol && !strandsName && !/\b405\b/.test(statement.getText())) draft.remove(statement);
  }
}
