// Opens a hand-rolled server to 2026 clients, unless it has something that only the bridge can give them.
import { contains } from '../../src/analysis/syntax/syntax.js';
import type { Draft } from '../../src/edit/draft.js';
import { addToEndpoint, draftFor } from '../../src/edit/endpoint.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { bridgesOf } from '../../src/model/entries/bridges.js';
import { connectionsOf } from '../../src/model/entries/entries.js';
import { type Passed, handOvers, middlewareBefore } from '../../src/model/entries/middleware.js';
import { allMounts } from '../../src/model/entries/mounts.js';
import { sharedCodeStops } from '../../src/model/entries/shared-code.js';
import { answersOnStream, descriptorWrites, earlyCopies } from '../../src/model/hand-rolled/channels.js';
import { filesOf } from '../../src/model/hand-rolled/handshake.js';
import { type Endpoint, endpointsOf } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { folderOf } from '../../src/model/packages.js';
import type { Outcome } from '../transform.js';
import { removeBridge } from './bridge/place.js';
import { reportsOf } from './index.js';
import { SKIPPED_REFUSAL } from './rules.js';

const ONLY_SSE = defineRule({
  id: 'hand-rolled-sse',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'A hand-rolled server has only HTTP+SSE.',
  page: 'basic/transports/streamable-http',
  reasons: {
    noRoute: {
      message:
        'This route belongs to HTTP+SSE: its responses go to another connection, which a 2026 client does not have.',
      fix: 'Add a POST route, such as /mcp, that calls the same dispatcher and answers in its own response. Then run again.',
    },
  },
});

const TASKS = defineRule({
  id: 'hand-rolled-tasks',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'A hand-rolled server has the experimental tasks of 2025-11-25.',
  page: 'changelog',
  reasons: {
    branch: {
      message:
        'Experimental tasks became an extension with another design, so this branch would never run for a 2026 client.',
      fix: 'Move to the io.modelcontextprotocol/tasks extension, or accept hand-rolled-tasks if the tools also work without a task.',
    },
  },
});

const OUTPUT = defineRule({
  id: 'hand-rolled-output',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'A hand-rolled stdio server writes its responses where the support module cannot see them.',
  page: 'basic/transports/stdio',
  reasons: {
    descriptor: {
      message: 'This writes to file descriptor 1 directly, so responses would lack what 2026 asks of them.',
      fix: 'Call process.stdout.write where the message is sent.',
    },
    earlyCopy: {
      message: 'This keeps process.stdout.write before the support module has loaded, so responses would get past it.',
      fix: 'Call process.stdout.write where the message is sent.',
    },
  },
});

export function handRolledEntry(model: Model): Outcome {
  const closed = endpointsOf(model).filter((endpoint) => !endpoint.installed.has('serve2026'));
  const isSse = (endpoint: Endpoint): boolean => endpoint.isHttp && answersOnStream(model, endpoint);
  const hasStreamable = endpointsOf(model).some((endpoint) => endpoint.isHttp && !isSse(endpoint));
  const reports = closed.flatMap((endpoint): Report[] => [
    ...(isSse(endpoint) && !hasStreamable
      ? [ONLY_SSE.at(endpoint.call.arguments[1]!.getFirstToken() ?? endpoint.call, 'noRoute')]
      : []),
    ...endpoint.branches.filter(({ name }) => name.startsWith('tasks/')).map(({ label }) => TASKS.at(label, 'branch')),
    ...(endpoint.isHttp ? [] : hiddenWrites(endpoint)),
  ]);
  reports.push(
    ...endpointsOf(model).flatMap((endpoint) => (endpoint.isHttp ? unprovenMiddleware(model, endpoint) : [])),
  );
  return { drafts: closed.filter((each) => !isSse(each)).map((each) => open(model, each)), reports };
}

/** Middleware outside the wrapper sees the 2026 request itself, and never the handshake that stands for it. */
function unprovenMiddleware(model: Model, { call, installed }: Endpoint): Report[] {
  const mounts = allMounts(model).filter(({ handlers }) => handlers.some((each) => contains(each, call)));
  const passed = mounts.flatMap((mount): Passed[] => [
    ...middlewareBefore(model, mount, 'POST'),
    ...[...mount.handlers.filter(({ end }) => end <= call.pos), call.expression].map((handler) => ({ mount, handler })),
  ]);
  const hidden = [...new Set(passed.flatMap(({ mount }) => handOvers(model, mount)))];
  const stops = sharedCodeStops(model, { passed, hidden, exported: [], lookUps: [], skipped: [], hasSessions: false });
  if (!installed.has('serve2026')) return reportsOf(stops);
  const holes = stops.filter(({ reason }) => reason === 'readsMethod' || reason === 'readsSession');
  return holes.slice(0, 1).map(({ node }) => SKIPPED_REFUSAL.at(node, 'inMiddleware', node));
}

function open(model: Model, endpoint: Endpoint): Draft {
  const draft = draftFor('entry', endpoint, `Serve 2026 clients on ${endpoint.isHttp ? 'HTTP' : 'stdio'}`);
  if (endpoint.isHttp && model.mentions(/x-mcp-header/))
    addToEndpoint(draft, endpoint, 'jsonrpc-tools', 'checkParamHeaders');
  addToEndpoint(draft, endpoint, 'jsonrpc-modern', 'serve2026');
  const folder = folderOf(model, endpoint.call);
  const first = endpointsOf(model).find(
    ({ call, isHttp }) => isHttp === endpoint.isHttp && folderOf(model, call) === folder,
  );
  // A package that also has entry points on the SDK loses its bridges with those.
  if (first !== endpoint || connectionsOf(model).some(({ call }) => folderOf(model, call) === folder)) return draft;
  for (const bridge of bridgesOf(model))
    if (bridge.folder === folder && (bridge.kind !== 'stdio') === endpoint.isHttp) removeBridge(draft, bridge);
  return draft;
}

function hiddenWrites(endpoint: Endpoint): Report[] {
  return [
    ...descriptorWrites(filesOf(endpoint.code)).map((node) => OUTPUT.at(node, 'descriptor')),
    ...earlyCopies(endpoint, endpoint.call).map((node) => OUTPUT.at(node, 'earlyCopy')),
  ];
}
