// The bridge for a framework that opens stdio or an HTTP server by itself.
import type { ts } from '../../src/analysis/syntax/typescript.js';
import { wordsIn } from '../../src/model/package-code.js';
import { type HttpOptions, printOptions } from '../entry/bridge/options.js';
import { placeHttpBridge, placeStdioBridge } from '../entry/bridge/place.js';
import { handleNames } from '../handles/names.js';
import type { Settings } from '../settings.js';
import type { Edit, Transport, Use } from './framework.js';

/** Where a framework's server starts, and on which transports it may. */
export interface Start {
  node: ts.Node;
  transports: Transport[];
}

export interface Sessions {
  /** Whether a tool may keep something for its session. */
  keepState: boolean;
  /** The path of the HTTP+SSE stream, where there may be one. */
  sse?: string | undefined;
}

/** `type` is the framework's name for the transport. Undefined where it is chosen at run time. */
export function startAt(node: ts.Node, type: string | undefined): Start {
  return { node, transports: type === undefined ? ['stdio', 'http'] : [type === 'stdio' ? 'stdio' : 'http'] };
}

export function transportsOf(starts: Start[]): Transport[] {
  return [...new Set(starts.flatMap(({ transports }) => transports))];
}

export function bridgeStarts(
  use: Use,
  settings: Settings,
  starts: Start[],
  { keepState, sse }: Sessions,
): Edit | undefined {
  if (starts.length === 0) return undefined;
  const options: HttpOptions = {
    ...(keepState && { handles: { tools: 'all', ...handleNames(use.model, settings) } }),
    ...(sse && { sse, streamable: true }),
    asks: !keepState && wordsIn(use, /elicit\w*|request(?:Sampling|Elicitation)|createMessage|[rR]oots/).length > 0,
  };
  const on = (transport: Transport): ts.Node[] =>
    starts.filter(({ transports }) => transports.includes(transport)).map(({ node }) => node);
  return (draft) => {
    for (const node of on('stdio')) placeStdioBridge(draft, node);
    for (const file of new Set(on('http').map((node) => node.getSourceFile())))
      placeHttpBridge(draft, file, printOptions(file, options));
  };
}
