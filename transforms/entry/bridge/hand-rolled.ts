// Where a hand-rolled server takes its messages.
import { calledName, findAll, pathOf } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { answersOnStream, descriptorWrites, endpointEvents } from '../../../src/model/hand-rolled/channels.js';
import { isStdio } from '../../../src/model/hand-rolled/entries.js';
import { bareEntries, endpointsOf, introductions } from '../../../src/model/hand-rolled/servers.js';
import type { Model } from '../../../src/model/model.js';
import { type Site, filesIn } from './sites.js';

const WEB_SOCKETS = /WebSocket|socket\.io|['"](?:node:)?net['"]/;

export function handRolledSites(model: Model, folder: string): Site[] {
  if (introductions(model).length === 0) return [];
  const files = filesIn(model, folder);
  const entries = [...bareEntries(model), ...endpointsOf(model).map((each) => ({ ...each, node: each.call }))].filter(
    ({ node }) => files.some(({ fileName }) => fileName === pathOf(node)),
  );
  const sites = entries.flatMap((entry): Site[] => {
    const { node, wrapper } = entry;
    if (isStdio(wrapper)) return [{ node, kind: 'stdio', isWeb: false }];
    if (!answersOnStream(model, entry)) return [{ node, kind: 'http', isWeb: /^(?:hono|fetch)/.test(wrapper) }];
    return endpointEvents(files).map((event) => ({ node: event, kind: 'sse', isWeb: /^(?:hono|fetch)/.test(wrapper) }));
  });
  const isOwn = introductions(model).some(({ node }) => files.includes(node.getSourceFile()));
  const found = entries.length === 0 && isOwn ? otherInputs(files) : sites;
  return found.filter(({ kind }) => kind !== 'stdio' || descriptorWrites(files).length === 0);
}

/** The bridge needs no handler to wrap, so any reader of stdin and any HTTP server will do. */
function otherInputs(files: ts.SourceFile[]): Site[] {
  if (files.some(({ text }) => WEB_SOCKETS.test(text))) return [];
  const stdin = files
    .flatMap((file) => findAll(file, ts.isPropertyAccessExpression))
    .find((node) => node.getText() === 'process.stdin');
  const listen = files
    .flatMap((file) => findAll(file, ts.isCallExpression))
    .find((call) => calledName(call) === 'listen');
  return [
    ...(stdin ? [{ node: stdin, kind: 'stdio' as const, isWeb: false }] : []),
    ...(listen ? [{ node: listen, kind: 'http' as const, isWeb: false }] : []),
  ];
}
