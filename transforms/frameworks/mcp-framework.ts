// mcp-framework has no release on SDK 2, and opens its transport itself. It takes the bridge.
import type { Invocation } from '../../src/analysis/syntax/syntax.js';
import { wordsIn } from '../../src/model/package-code.js';
import { callsOf, literalAt, writtenAt } from './code.js';
import type { Framework, Use } from './framework.js';
import { type Start, bridgeStarts, startAt, transportsOf } from './own-transports.js';
import { FRAMEWORK } from './rules.js';

const NAME = 'mcp-framework';

export const mcpFramework: Framework = {
  name: NAME,
  modules: /^mcp-framework$/,
  transports: (use) => transportsOf(startsOf(use)),
  move: (use) => FRAMEWORK.at(use.imports[0], 'noRelease', NAME),
  bridge(use, settings) {
    // A function platform calls the server without a transport.
    if (callsOf(use, 'handleRequest|createLambdaHandler', 'MCPServer()').length > 0) return undefined;
    const stream = serversOf(use).find((server) => !/^(?:stdio|http-stream)$/.test(typeOf(server) ?? ''));
    const sse = stream && (literalAt(stream.arguments?.[0], 'transport', 'options', 'endpoint') ?? '/sse');
    // All sessions share one instance of each tool.
    return bridgeStarts(use, settings, startsOf(use), { keepState: wordsIn(use, /sessionId/).length > 0, sse });
  },
};

function serversOf(use: Use): Invocation[] {
  return callsOf(use, 'MCPServer');
}

function typeOf({ arguments: given }: Invocation): string | undefined {
  const isPlain = writtenAt(given?.[0], 'transport') === null && writtenAt(given?.[0], 'transports') === null;
  return isPlain ? 'stdio' : literalAt(given?.[0], 'transport', 'type');
}

function startsOf(use: Use): Start[] {
  return serversOf(use).map((node) => startAt(node, typeOf(node)));
}
