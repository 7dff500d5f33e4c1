// The ways by which a hand-rolled server's responses leave.
import { calledName, findAll, isFunction, isInvocation, pathOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { filesOf } from './handshake.js';
import type { Dispatch } from './servers.js';

const ENDPOINT_EVENT = /event: ?endpoint|event: ['"`]endpoint|\(\s*(?:\w+,\s*)?['"`]endpoint['"`],/;

/** Where a stream of HTTP+SSE is told the address to post to. */
export function endpointEvents(files: ts.SourceFile[]): ts.Node[] {
  return files
    .filter(({ text }) => ENDPOINT_EVENT.test(text))
    .flatMap((file) => findAll(file, ts.isExpressionStatement))
    .filter((statement) => ENDPOINT_EVENT.test(statement.getText()) && findAll(statement, isFunction).length === 0);
}

/** The POST route of HTTP+SSE: the stream's `endpoint` event names it, and it finds that stream again. */
export function answersOnStream(model: Model, { code }: Dispatch): boolean {
  if (!model.mentions(ENDPOINT_EVENT)) return false;
  const texts = [...code].filter(isFunction).map((fn) => fn.getText());
  const answersItself = [...code].some(
    (node) =>
      isInvocation(node) &&
      /^(?:json|send|end)$/.test(calledName(node) ?? '') &&
      /\b(?:response|result|reply|answer)\b/i.test(node.arguments?.[0]?.getText() ?? ''),
  );
  return !answersItself && texts.some((text) => /\b202\b|Accepted/.test(text));
}

/** Writes to file descriptor 1, which nothing in the process can see. */
export function descriptorWrites(files: ts.SourceFile[]): ts.Node[] {
  return files
    .flatMap((file) => findAll(file, ts.isCallExpression))
    .filter(
      ({ expression, arguments: [first] }) =>
        /\bwrite(?:File)?Sync$|\bfs\.write$/.test(expression.getText()) &&
        /^(?:1|(?:process\.)?stdout\.fd)$/.test(first?.getText() ?? ''),
    );
}

/** Copies of `process.stdout.write` that another module makes as it loads, before the entry's file can replace it. */
export function earlyCopies({ code }: Dispatch, entry: ts.Node): ts.Node[] {
  return filesOf(code)
    .filter((file) => file.fileName !== pathOf(entry))
    .flatMap((file) => findAll(file, ts.isCallExpression))
    .filter((call) => call.expression.getText().endsWith('stdout.write.bind') && !ts.findAncestor(call, isFunction));
}
