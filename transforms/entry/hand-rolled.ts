// Opens a hand-rolled server to 2026 clients, unless it has something that they cannot be given.
import type { Draft } from '../../src/edit/draft.js';
import { addToEndpoint, draftFor } from '../../src/edit/endpoint.js';
import { type Report, type Rule, reportAt } from '../../src/edit/report.js';
import { type Endpoint, endpointsOf } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { calledName, findAll, isFunction, isInvocation, pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Outcome } from '../transform.js';

const ONLY_SSE: Rule = {
  rule: 'hand-rolled-sse',
  severity: 'blocker',
  message: 'This route belongs to HTTP+SSE: its responses go to another connection, which a 2026 client does not have.',
  fix: 'Add a POST route, such as /mcp, that calls the same dispatcher and answers in its own response. Then run again.',
  page: 'basic/transports/streamable-http',
};

const TASKS: Rule = {
  rule: 'hand-rolled-tasks',
  severity: 'blocker',
  message:
    'Experimental tasks became an extension with another design, so this branch would never run for a 2026 client.',
  fix: 'Move to the io.modelcontextprotocol/tasks extension, or accept this finding if the tools also work without a task.',
  page: 'changelog',
};

const OUTPUT: Rule = {
  rule: 'hand-rolled-output',
  severity: 'blocker',
  message:
    'This writes to stdout in a way that the support module cannot see, so responses would lack what 2026 asks of them.',
  fix: 'Call process.stdout.write where the message is sent.',
  page: 'basic/transports/stdio',
};

export function handRolledEntry(model: Model): Outcome {
  const closed = endpointsOf(model).filter((endpoint) => !endpoint.installed.has('serve2026'));
  const streamable = endpointsOf(model).filter((endpoint) => endpoint.isHttp && !answersOnStream(model, endpoint));
  const reports = closed.flatMap((endpoint): Report[] => [
    ...(answersOnStream(model, endpoint) && streamable.length === 0
      ? [reportAt(endpoint.call.arguments[1]!.getFirstToken() ?? endpoint.call, ONLY_SSE)]
      : []),
    ...endpoint.branches.filter(({ name }) => name.startsWith('tasks/')).map(({ label }) => reportAt(label, TASKS)),
    ...hiddenWrites(endpoint).map((node) => reportAt(node, OUTPUT)),
  ]);
  return { drafts: closed.filter((endpoint) => !answersOnStream(model, endpoint)).map(open), reports };
}

function open(endpoint: Endpoint): Draft {
  const draft = draftFor('entry', endpoint, `Serve 2026 clients on ${endpoint.isHttp ? 'HTTP' : 'stdio'}`);
  addToEndpoint(draft, endpoint, 'jsonrpc-modern', 'serve2026');
  return draft;
}

/** The POST route of HTTP+SSE: the stream's `endpoint` event names it, and it finds that stream again. */
function answersOnStream(model: Model, { isHttp, code }: Endpoint): boolean {
  if (!isHttp || !model.mentions(/event: ?endpoint|event: ['"`]endpoint|\(\s*(?:\w+,\s*)?['"`]endpoint['"`],/))
    return false;
  const texts = [...code].filter(isFunction).map((fn) => fn.getText());
  const answersItself = [...code].some(
    (node) =>
      isInvocation(node) &&
      /^(?:json|send|end)$/.test(calledName(node) ?? '') &&
      /\b(?:response|result|reply|answer)\b/i.test(node.arguments?.[0]?.getText() ?? ''),
  );
  return !answersItself && texts.some((text) => /\b202\b|Accepted/.test(text));
}

/** The support module replaces `process.stdout.write` when the entry point's file imports it. */
function hiddenWrites({ isHttp, code, call }: Endpoint): ts.Node[] {
  if (isHttp) return [];
  const files = new Set([...code].filter(isFunction).map((fn) => fn.getSourceFile()));
  return [...files].flatMap((file) =>
    findAll(file, ts.isCallExpression).filter((each) => {
      const [callee, first] = [each.expression.getText(), each.arguments[0]?.getText() ?? ''];
      if (/\bwrite(?:File)?Sync$|\bfs\.write$/.test(callee)) return /^(?:1|(?:process\.)?stdout\.fd)$/.test(first);
      return (
        callee.endsWith('stdout.write.bind') && pathOf(each) !== pathOf(call) && !ts.findAncestor(each, isFunction)
      );
    }),
  );
}
