// Gives each entry point of a hand-rolled server an endpoint, and turns its `initialize` branch into `server/discover`.
import { removeBranch } from '../../../src/edit/branch-removal.js';
import { code } from '../../../src/edit/code.js';
import { Draft } from '../../../src/edit/draft.js';
import type { Report } from '../../../src/edit/report.js';
import { quoted } from '../../../src/edit/style.js';
import { type Branch, codeOf } from '../../../src/model/hand-rolled/branches.js';
import { type Entry, isStdio } from '../../../src/model/hand-rolled/entries.js';
import {
  READY,
  filesOf,
  handshakeEffects,
  olderVersion,
  readsClient,
} from '../../../src/model/hand-rolled/handshake.js';
import {
  type Dispatch,
  bareEntries,
  endpointsOf,
  introductions,
  strayLists,
} from '../../../src/model/hand-rolled/servers.js';
import { namesToChange } from '../../../src/model/hand-rolled/renaming.js';
import type { Model } from '../../../src/model/model.js';
import { isInvocation, pathOf } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import type { Outcome } from '../../transform.js';
import { HALF_MIGRATED, NOT_CONVERTED, NO_ENTRY, REPEATED_EFFECT } from './rules.js';
import { attachEndpoint, canAttach, endpointNames } from './wrap.js';

type Server = Entry & Dispatch;

const ONLY_REPLIES = /^(?:return|break|continue)\b[\s\w;]*$|\b20[24]\b/;

export function handRolledInitialize(model: Model): Outcome {
  const handshakes = introductions(model).filter(({ name }) => name === 'initialize');
  if (introductions(model).length === 0)
    return { drafts: [], reports: strayLists(model).map(({ label }) => NO_ENTRY.at(label, 'noHandshake')) };
  const reports: Report[] = [];
  const servers = bareEntries(model).filter((server) => {
    const discovery = server.branches.find(({ name }) => name === 'server/discover');
    if (discovery && !model.mentions(/\bresultType\b/)) reports.push(HALF_MIGRATED.at(discovery.label, 'noResultType'));
    if (!discovery && !canAttach(server)) reports.push(NO_ENTRY.at(server.node.getFirstToken()!, 'unknownInput'));
    return !discovery && canAttach(server);
  });
  const served = [...bareEntries(model), ...endpointsOf(model)].flatMap(({ branches }) => branches);
  reports.push(
    ...handshakes.filter((branch) => !served.includes(branch)).map(({ label }) => NO_ENTRY.at(label, 'unknownInput')),
  );
  const overHttp = [
    ...servers.filter(({ wrapper }) => !isStdio(wrapper)),
    ...endpointsOf(model).filter(({ isHttp, installed }) => isHttp && !installed.has('serve2026')),
  ];
  reports.push(
    ...overHttp.flatMap((server) => handshakeEffects(model, server)).map((node) => REPEATED_EFFECT.at(node, 'writes')),
  );
  const names = endpointNames(servers);
  return { drafts: groupsOf(servers).flatMap((group) => convert(model, group, names)), reports };
}

/** Entry points that share a dispatcher change together, since its branch has one name. */
function groupsOf(servers: Server[]): Server[][] {
  return servers.reduce<Server[][]>((groups, server) => {
    const shares = (other: Server): boolean => other.branches.some((branch) => server.branches.includes(branch));
    const joined = groups.filter((group) => group.some(shares));
    return [...groups.filter((group) => !joined.includes(group)), [...joined.flat(), server]];
  }, []);
}

function convert(model: Model, group: Server[], names: Map<Entry, string>): Draft[] {
  const drafts = group.map((server) => {
    const transport = isStdio(server.wrapper) ? 'stdio' : 'HTTP';
    return new Draft(
      `initialize:${pathOf(server.node)}#${names.get(server)}`,
      `Let a support module answer the handshake on ${transport}`,
    );
  });
  const first = drafts[0]!;
  const renamed = namesToChange(model, group);
  for (const node of renamed ?? []) rename(first, node);
  const ready = [...new Set(group.flatMap(({ branches }) => branches))].filter(({ name }) => READY.test(name));
  // The endpoint's own 202 would lack the CORS headers that a handler sets.
  const setsCors = group.some((server) => filesOf(server.code).some(({ text }) => /access-control-allow/i.test(text)));
  const isDropped =
    renamed &&
    !setsCors &&
    ready.length === 1 &&
    doesNothing(model, ready[0]!) &&
    removeBranch(model, first, ready[0]!);
  const kept = isDropped ? [] : ready;
  if (renamed) for (const branch of kept) useConstant(first, branch);
  first.notes.push(
    renamed
      ? 'The initialize branch becomes server/discover. It still gets and gives what it did, for clients of both eras.'
      : 'The initialize branch keeps its name, which other code relies on. It answers server/discover too.',
  );

  group.forEach((server, index) => {
    const draft = drafts[index]!;
    const reads = readsClient(model, server, /^initialize$/);
    const version = olderVersion(server);
    const options = [
      ...(renamed ? [] : [code(server.node)`introducedBy: 'initialize'`]),
      ...(reads ? ['readsClient: true'] : []),
      ...(reads && version ? [`version: ${quoted(server.node, version)}`] : []),
      ...(kept.some((branch) => !doesNothing(model, branch)) ? ['awaitsReady: true'] : []),
      ...(isDropped ? ['dropsReady: true'] : []),
    ];
    attachEndpoint(model, draft, server, names.get(server)!, options);
    if (reads && !isStdio(server.wrapper))
      draft.notes.push('The branch remembers or checks its client, so it runs before each 2026 request.');
    if (renamed) draft.needs.push(...drafts.filter((other) => other !== draft).map(({ id }) => id));
    const handshake = server.branches.find((branch) => introductions(model).includes(branch))!;
    draft.ifSkipped.push(NOT_CONVERTED.at(handshake.label, 'skipped'));
  });
  return drafts;
}

function rename(draft: Draft, node: ts.Node): void {
  const name = quoted(node, 'server/discover');
  if (ts.isShorthandPropertyAssignment(node.parent))
    draft.replaceRange(node, node.getStart(), node.getStart(), `${name}: `);
  else draft.replace(node, name);
}

function doesNothing(model: Model, { body }: Branch): boolean {
  const statements = body.flatMap((part): readonly ts.Node[] => {
    const inner = (part as ts.ArrowFunction).body ?? part;
    return ts.isBlock(inner) ? inner.statements : [inner];
  });
  const isInert = (node: ts.Node): boolean =>
    ![...codeOf(model, [node])].some(
      (each) => isInvocation(each) || ts.isBinaryExpression(each) || ts.isPostfixUnaryExpression(each),
    );
  return (
    body.length > 0 &&
    statements.every((each) => isInert(each) || (ONLY_REPLIES.test(each.getText()) && !ts.isIfStatement(each)))
  );
}

function useConstant(draft: Draft, { label, node }: Branch): void {
  if (!ts.isStringLiteralLike(label)) return;
  const constant = draft.support(label, 'jsonrpc', 'CLIENT_READY');
  draft.replace(label, (node as ts.NamedDeclaration).name === label ? `[${constant}]` : constant);
}
