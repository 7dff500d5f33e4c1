// Puts a bridge in front of each entry point of the packages whose rewrite is not proven. No route is edited.
import { pathOf } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { code } from '../../../src/edit/code.js';
import { Draft } from '../../../src/edit/draft.js';
import { importsOf } from '../../../src/edit/imports.js';
import { bridgeFor, bridgesOf } from '../../../src/model/entries/bridges.js';
import { connectionsOf } from '../../../src/model/entries/entries.js';
import type { Model } from '../../../src/model/model.js';
import { sessionUseOf } from '../../handles/bridged.js';
import type { Settings } from '../../settings.js';
import { taskOptions } from '../../tasks/bridged.js';
import { NOTHING, type Outcome, joinOutcomes } from '../../transform.js';
import { fetchHandlersIn } from './fetch-handlers.js';
import { handRolledSites } from './hand-rolled.js';
import { httpOptions, printOptions } from './options.js';
import { placeFetchBridge, placeHttpBridge, placeStdioBridge, statementAround } from './place.js';
import { NO_PLACE } from './rules.js';
import { type Site, byFile, filesIn, transportsIn } from './sites.js';

const NODE_LISTENER = /\.listen\(|\bcreate(?:Secure)?Server\(.*\breq|@hono\/node-server/;
const ADAPTER = /^(?:serverless-http|(?:@\w+\/|aws-)serverless-express|@fastify\/aws-lambda)$/;

export function bridgeEntries(model: Model, settings: Settings, folders: ReadonlySet<string>): Outcome {
  return joinOutcomes(
    [...folders].map((folder) => {
      const sites = [...transportsIn(model, folder), ...handRolledSites(model, folder)];
      const { drafts, reports } = joinOutcomes([
        ...sites.filter(({ kind }) => kind === 'stdio').map((site, index) => overStdio(model, site, index)),
        overHttp(
          model,
          settings,
          folder,
          sites.filter(({ kind }) => kind !== 'stdio'),
        ),
      ]);
      const isBridged = drafts.length > 0 || bridgesOf(model).some((each) => each.folder === folder);
      return { drafts, reports, bridged: isBridged ? [folder] : [] };
    }),
  );
}

function overStdio(model: Model, { node }: Site, index: number): Outcome {
  const statement = statementAround(node);
  const isAbove = ({ call }: { call: ts.Node }): boolean => {
    const { parent } = statementAround(call);
    return (
      pathOf(call) === pathOf(node) &&
      call.pos < node.pos &&
      ts.findAncestor(statement, (each) => each === parent) !== undefined
    );
  };
  if (bridgesOf(model).some((each) => each.kind === 'stdio' && isAbove(each))) return NOTHING;
  if (hasOwnStreams(node)) return { drafts: [], reports: [NO_PLACE.at(node, 'ownStreams')] };
  const draft = new Draft(
    `entry:${pathOf(node)}#bridge-stdio${index > 0 ? `-${index + 1}` : ''}`,
    'Serve 2026 clients on stdio, through a bridge',
  );
  placeStdioBridge(draft, node, taskOptions(model, draft, node));
  return { drafts: [draft], reports: [] };
}

/** A stream that only stands for stdout, as a guard against stray output makes, still ends there. */
function hasOwnStreams(node: ts.Node): boolean {
  const [input] = ts.isNewExpression(node) ? (node.arguments ?? []) : [];
  const opensDescriptor = input && /\bfd: 1\b|writeSync\(1\b/.test(node.getSourceFile().text);
  return (
    Boolean(opensDescriptor) ||
    (input !== undefined && !/^(?:undefined|void 0|(?:process\.)?stdin)$/.test(input.getText()))
  );
}

function overHttp(model: Model, settings: Settings, folder: string, sites: Site[]): Outcome {
  const [first] = sites;
  if (!first || bridgeFor(model, first.node, 'http')) return NOTHING;
  const files = filesIn(model, folder);
  const adapter = files.flatMap(importsOf).find(({ from }) => ADAPTER.test(from));
  if (adapter) return { drafts: [], reports: [NO_PLACE.at(adapter.statement, 'adapter', adapter.from)] };
  const takesRequest = sites.some(({ isWeb }) => isWeb) || files.some(({ text }) => text.includes('fetch-to-node'));
  const isFetch = takesRequest && !files.some(({ text }) => NODE_LISTENER.test(text));
  // A package may be both a Node program and a Worker. An app that Node serves must not be bridged twice.
  const handlers = (takesRequest ? files : [])
    .filter(({ text }) => !NODE_LISTENER.test(text))
    .flatMap(fetchHandlersIn)
    .filter(({ form }) => isFetch || form !== 'member');
  if (isFetch && handlers.length === 0) return { drafts: [], reports: [NO_PLACE.at(first.node, 'noHandler')] };

  const connections = connectionsOf(model).filter(({ kind }) => kind !== 'stdio');
  const hasSessions = sites.some(({ node, kind }) =>
    ts.isNewExpression(node)
      ? connections.length === 0 || connections.some((each) => each.hasSessions)
      : kind === 'sse' || model.mentions(/mcp-session-id/i),
  );
  const { tools, reports } = hasSessions ? sessionUseOf(model) : { tools: [], reports: [] };
  const options = httpOptions(model, settings, folder, sites, tools);
  const draft = new Draft(`entry:${pathOf(first.node)}#bridge-http`, 'Serve 2026 clients over HTTP, through a bridge');
  const print = (at: ts.Node): string[] => [...printOptions(at, options), ...taskOptions(model, draft, at)];
  for (const handler of handlers) placeFetchBridge(draft, handler, print(handler.node));
  for (const { node } of isFetch ? [] : byFile(sites)) placeHttpBridge(draft, node.getSourceFile(), print(node));
  if (options.sse)
    draft.notes.push(
      `2026 clients come at /mcp, or at the stream's own URL. Each passes the checks of ${options.sse}.`,
    );
  if (options.handles) draft.notes.push("A handle stands for one of the server's own sessions.");
  return { drafts: [draft], reports };
}

/** The session code stays, since the bridge runs it. No client can reach it any more. */
export function retireBehindBridges(model: Model, { legacy }: Settings, folders: ReadonlySet<string>): Outcome {
  const open = bridgesOf(model).filter(({ folder, refuses2025 }) => folders.has(folder) && !refuses2025);
  const drafts = (legacy === 'reject' ? [...new Set(open.map(({ folder }) => folder))] : []).map((folder) => {
    const own = open.filter((each) => each.folder === folder);
    const draft = new Draft(`retire-2025:${pathOf(own[0]!.call)}#bridge`, 'Refuse 2025 clients', ['entry']);
    for (const { call, options } of own) {
      const entry = code(call)`legacy: 'reject'`;
      if (options) draft.append(options, [entry]);
      else draft.replaceRange(call, call.end - 1, call.end - 1, `${call.arguments.length > 0 ? ', ' : ''}{ ${entry} }`);
    }
    return draft;
  });
  return { drafts, reports: [] };
}
