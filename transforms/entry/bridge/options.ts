// What a package's bridge has to be told about the server behind it.
import { bindingOf } from '../../../src/analysis/syntax/scope.js';
import { contains, enclosingFunction, isAssignment, outermost, pathOf } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { quoted } from '../../../src/edit/style.js';
import { connectionsOf } from '../../../src/model/entries/entries.js';
import type { Model } from '../../../src/model/model.js';
import type { SessionUse } from '../../handles/bridged.js';
import { DEFAULT_NAMES, type HandleNames, handleNames } from '../../handles/names.js';
import type { Settings } from '../../settings.js';
import { bodyLimitIn } from './body-limit.js';
import { type Site, filesIn } from './sites.js';
import { ssePathOf } from './sse-path.js';

const ASKS = /elicitInput|createMessage\b|listRoots|elicitation\/create|sampling\/createMessage|roots\/list/;

/** As `HttpBridgeOptions` of the support module. */
export interface HttpOptions {
  handles?: { tools: string[] | 'all' } & HandleNames;
  compare?: string[] | 'all';
  sse?: string;
  streamable?: boolean;
  sharedServer?: boolean;
  asks?: boolean;
  paramHeaders?: boolean;
  maxBodyMib?: number;
}

export function httpOptions(
  model: Model,
  settings: Settings,
  folder: string,
  sites: Site[],
  { tools, compare }: SessionUse,
): HttpOptions {
  const stream = sites.find(({ kind }) => kind === 'sse');
  const isShared = connectionsOf(model).some(
    ({ call, kind, hasSessions, buildsServer }) =>
      kind !== 'stdio' && hasSessions && !buildsServer && model.tree.packageOf(pathOf(call)).folder === folder,
  );
  const maxBodyMib = bodyLimitIn(filesIn(model, folder));
  return {
    ...(tools.length > 0 && { handles: { tools, ...handleNames(model, settings) }, compare }),
    ...(stream && {
      sse: ssePathOf(model, stream.node) ?? '/sse',
      streamable: sites.some(({ kind }) => kind === 'http'),
    }),
    sharedServer: isShared || sites.some((site) => site.isOwn || isOnlyTransport(site)),
    asks: model.hasCode(ASKS),
    paramHeaders: model.mentions(/x-mcp-header/),
    ...(maxBodyMib && { maxBodyMib }),
  };
}

/** `transport = new SSEServerTransport(…)`, in a variable that all requests see. */
function isOnlyTransport({ node, kind }: Site): boolean {
  const { parent } = outermost(node);
  if (kind !== 'sse' || !isAssignment(parent) || ts.isElementAccessExpression(parent.left)) return false;
  const declaration = ts.isIdentifier(parent.left) ? bindingOf(parent.left)?.declaration : undefined;
  return !declaration || !contains(enclosingFunction(node) ?? node, declaration);
}

/** The entries of the options object, in the style of the file of `at`. */
export function printOptions(at: ts.Node, options: HttpOptions): string[] {
  const { handles, compare, sse, maxBodyMib } = options;
  const flags = (['streamable', 'sharedServer', 'asks', 'paramHeaders'] as const).filter((name) => options[name]);
  return [
    ...(handles ? [`handles: ${printHandles(at, handles)}`] : []),
    ...(compare?.length ? [`compare: ${printTools(at, compare)}`] : []),
    ...(sse ? [`sse: ${quoted(at, sse)}`] : []),
    ...flags.map((name) => `${name}: true`),
    ...(maxBodyMib ? [`maxBodyBytes: ${maxBodyMib} * 1024 * 1024`] : []),
  ];
}

export function printTools(at: ts.Node, tools: string[] | 'all'): string {
  return tools === 'all' ? quoted(at, 'all') : `[${tools.map((name) => quoted(at, name)).join(', ')}]`;
}

function printHandles(at: ts.Node, handles: NonNullable<HttpOptions['handles']>): string {
  const names = (['argument', 'createTool'] as const)
    .filter((key) => handles[key] !== DEFAULT_NAMES[key])
    .map((key) => `, ${key}: ${quoted(at, handles[key])}`);
  return `{ tools: ${printTools(at, handles.tools)}${names.join('')} }`;
}
