// Opens a hand-rolled server to 2026 clients, unless it has something that only the bridge can give them.
import type { Draft } from '../../src/edit/draft.js';
import { addToEndpoint, draftFor } from '../../src/edit/endpoint.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { answersOnStream, descriptorWrites, earlyCopies } from '../../src/model/hand-rolled/channels.js';
import { filesOf } from '../../src/model/hand-rolled/handshake.js';
import { type Endpoint, endpointsOf } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import type { Outcome } from '../transform.js';

const ONLY_SSE = defineRule({
  id: 'hand-rolled-sse',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'A hand-rolled server has only HTTP+SSE.',
  page: 'basic/transports/streamable-http',
  reasons: {
    noRoute: {
      message: 'This route belongs to HTTP+SSE: its responses go to another connection, which a 2026 client does not have.',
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
      message: 'Experimental tasks became an extension with another design, so this branch would never run for a 2026 client.',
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
  return { drafts: closed.filter((each) => !isSse(each)).map((each) => open(model, each)), reports };
}

function open(model: Model, endpoint: Endpoint): Draft {
  const draft = draftFor('entry', endpoint, `Serve 2026 clients on ${endpoint.isHttp ? 'HTTP' : 'stdio'}`);
  if (endpoint.isHttp && model.mentions(/x-mcp-header/)) addToEndpoint(draft, endpoint, 'jsonrpc-tools', 'checkParamHeaders');
  addToEndpoint(draft, endpoint, 'jsonrpc-modern', 'serve2026');
  return draft;
}

function hiddenWrites(endpoint: Endpoint): Report[] {
  return [
    ...descriptorWrites(filesOf(endpoint.code)).map((node) => OUTPUT.at(node, 'descriptor')),
    ...earlyCopies(endpoint, endpoint.call).map((node) => OUTPUT.at(node, 'earlyCopy')),
  ];
}
