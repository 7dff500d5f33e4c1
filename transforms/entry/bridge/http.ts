// The bridge of a package's HTTP entry points. One stands before them all.
import { nameOf, pathOf, propertyNamed, unwrap, valueOfProperty } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { Draft } from '../../../src/edit/draft.js';
import { importsOf } from '../../../src/edit/imports.js';
import type { Report } from '../../../src/edit/report.js';
import { type Bridge, bridgesOf } from '../../../src/model/entries/bridges.js';
import { connectionsOf } from '../../../src/model/entries/entries.js';
import type { Model } from '../../../src/model/model.js';
import { joinTools } from '../../../src/model/servers/tool-names.js';
import { type SessionUse, UNKNOWN_USE, sessionUseOf } from '../../handles/bridged.js';
import type { Settings } from '../../settings.js';
import { taskOptions } from '../../tasks/bridged.js';
import type { Outcome } from '../../transform.js';
import { type FetchHandler, fetchHandlersIn } from './fetch-handlers.js';
import { type HttpOptions, httpOptions, printOptions, printTools } from './options.js';
import { addOptions, placeFetchBridge, placeHttpBridge } from './place.js';
import { NO_PLACE } from './rules.js';
import { type Site, filesIn } from './sites.js';

const NODE_LISTENER = /\.listen\(|\bcreate(?:Secure)?Server\(.*\breq|@hono\/node-server/;
const ADAPTER = /^(?:serverless-http|(?:@\w+\/|aws-)serverless-express|@fastify\/aws-lambda)$/;

interface Places {
  files: ts.SourceFile[];
  handlers: FetchHandler[];
}

/** There is at least one site. */
export function overHttp(model: Model, settings: Settings, folder: string, sites: Site[], isBlocked: boolean): Outcome {
  const installed = bridgesOf(model).filter((each) => each.folder === folder && each.kind !== 'stdio');
  const places = installed.length > 0 ? { files: [], handlers: [] } : placesOf(model, filesIn(model, folder), sites);
  if ('rule' in places) return { drafts: [], reports: [places] };
  const use = isBlocked ? UNKNOWN_USE : sessionUse(model, sites);
  const options = httpOptions(model, settings, folder, sites, use);

  const title =
    installed.length > 0
      ? 'Tell the bridge what the server has gained'
      : 'Serve 2026 clients over HTTP, through a bridge';
  const draft = new Draft(`entry:${pathOf(sites[0]!.node)}#bridge-http`, title);
  const print = (at: ts.Node): string[] => [...printOptions(at, options), ...taskOptions(model, draft, at)];
  for (const handler of places.handlers) placeFetchBridge(draft, handler, print(handler.node));
  for (const file of places.files) placeHttpBridge(draft, file, print(file));
  for (const bridge of installed) update(draft, bridge, options);
  if (options.sse)
    draft.notes.push(
      `2026 clients come at /mcp, or at the stream's own URL. Each passes the checks of ${options.sse}.`,
    );
  if (options.handles) draft.notes.push("A handle stands for one of the server's own sessions.");
  return { drafts: draft.edits.size > 0 ? [draft] : [], reports: use.reports };
}

function placesOf(model: Model, files: ts.SourceFile[], sites: Site[]): Places | Report {
  const adapter = files.flatMap(importsOf).find(({ from }) => ADAPTER.test(from));
  if (adapter) return NO_PLACE.at(adapter.statement, 'adapter', adapter.from);
  const takesRequest = sites.some(({ isWeb }) => isWeb) || files.some(({ text }) => text.includes('fetch-to-node'));
  const isOnNode = !takesRequest || files.some(({ text }) => NODE_LISTENER.test(text));
  // A package may be both a Node program and a Worker. An app that Node serves must not be bridged twice.
  const handlers = files
    .filter(({ text }) => takesRequest && !NODE_LISTENER.test(text))
    .flatMap(fetchHandlersIn)
    .filter(({ form }) => !isOnNode || form !== 'member');
  if (!isOnNode && handlers.length === 0) return NO_PLACE.at(sites[0]!.node, 'noHandler');
  const own = [...new Set(sites.map(({ node }) => node.getSourceFile()))];
  return { files: isOnNode ? fewestFiles(model, own, files) : [], handlers };
}

/** One line in the file that listens does for all the transports that it imports. */
function fewestFiles(model: Model, own: ts.SourceFile[], files: ts.SourceFile[]): ts.SourceFile[] {
  if (own.length === 1) return own;
  const imports = (file: ts.SourceFile): Set<string> => {
    const paths = new Set([file.fileName]);
    for (const path of paths) for (const each of model.sources.importedBy(path)) paths.add(each);
    return paths;
  };
  const listeners = files
    .filter(({ text }) => text.includes('.listen('))
    .map((file) => ({ file, paths: imports(file) }));
  const chosen = own.flatMap((each) => {
    const above = listeners.filter(({ paths }) => paths.has(each.fileName)).map(({ file }) => file);
    return above.length > 0 ? above : [each];
  });
  return new Set(chosen).size < own.length ? [...new Set(chosen)] : own;
}

function sessionUse(model: Model, sites: Site[]): SessionUse {
  const isHandRolled = ({ node }: Site): boolean => !ts.isNewExpression(node);
  if (sites.some((site) => isHandRolled(site) && (site.kind === 'sse' || model.mentions(/mcp-session-id/i))))
    return UNKNOWN_USE;
  const connections = connectionsOf(model).filter(({ kind }) => kind !== 'stdio');
  const hasSessions = connections.length === 0 || connections.some((each) => each.hasSessions);
  return hasSessions && !sites.every(isHandRolled) ? sessionUseOf(model) : { tools: [], compare: [], reports: [] };
}

/** Adds what keeps callers apart, such as a new tool that has state. What the user wrote there stays. */
function update(draft: Draft, bridge: Bridge, { handles, compare, asks, paramHeaders }: HttpOptions): void {
  const given = (name: string, object = bridge.options): ts.Node | undefined => {
    const property = object && propertyNamed(object, name);
    return property && unwrap(valueOfProperty(property));
  };
  if (bridge.options?.properties.some((each) => nameOf(each) === undefined)) return;
  const missing = {
    ...(handles && !given('handles') && { handles }),
    ...(compare && !given('compare') && { compare }),
    asks: asks && !given('asks'),
  };
  addOptions(
    draft,
    bridge,
    printOptions(bridge.call, { ...missing, paramHeaders: paramHeaders && !given('paramHeaders') }),
  );

  const own = given('handles');
  if (handles && own && ts.isObjectLiteralExpression(own)) extend(draft, given('tools', own), handles.tools);
  if (compare) extend(draft, given('compare'), compare);
}

function extend(draft: Draft, list: ts.Node | undefined, more: string[] | 'all'): void {
  if (!list || !ts.isArrayLiteralExpression(list) || !list.elements.every(ts.isStringLiteralLike)) return;
  const names = list.elements.map((each) => (each as ts.StringLiteral).text);
  const all = joinTools([names, more]);
  if (all === 'all' || all.length > names.length) draft.replace(list, printTools(list, all));
}
