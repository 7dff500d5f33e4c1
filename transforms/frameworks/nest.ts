// @rekog/mcp-nest 2 serves both eras. Its module becomes a strategy, and the providers with tools become controllers.
import { type Invocation, isAccess, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { wordsIn } from '../../src/model/package-code.js';
import { zodOf } from '../sdk-v2/versions.js';
import { NEEDS_CONNECTION, callsOf, importedNames, literalAt, writtenAt } from './code.js';
import { type Edit, type Framework, type Move, type Use, isReady } from './framework.js';
import { declaresItself } from './manifest.js';
import { toStrategy } from './nest-strategy.js';
import { type Start, bridgeStarts, transportsOf } from './own-transports.js';
import { FRAMEWORK } from './rules.js';

const NAME = '@rekog/mcp-nest';
const SAME_IN_VERSION_2 = /^(?:McpModule|McpTransportType|Tool|Resource|ResourceTemplate|Prompt|Context)$/;

/** These ran for the controller of version 1. Version 2 mounts its route past them, so a guard would be lost. */
const REQUEST_PIPELINE =
  /APP_(?:GUARD|INTERCEPTOR|PIPE|FILTER)|useGlobal\w+|MiddlewareConsumer|setGlobalPrefix|REQUEST|FastifyAdapter|createTestingModule/;

export const nest: Framework = {
  name: NAME,
  modules: /^@rekog\/mcp-nest$/,
  ready: '2.0.0',
  transports: (use) =>
    isReady(use) ? [wordsIn(use, /StdioTransport/).length > 0 ? 'stdio' : 'http'] : transportsOf(startsOf(use)),
  move(use): Move | Report {
    const [root, second] = rootsOf(use);
    if (!root || second)
      return FRAMEWORK.at(second ?? use.imports[0], 'untraced', NAME, 'one call of McpModule.forRoot');
    const kinds = kindsOf(root);
    if (!kinds || kinds.includes('SSE'))
      return FRAMEWORK.at(root.expression, 'servesSse', NAME, 'set transport: McpTransportType.STREAMABLE_HTTP');
    if (kinds.includes('STDIO'))
      return FRAMEWORK.at(root.expression, 'noCounterpart', NAME, 'Serving stdio from an application');
    const other = importedNames(use).find(({ name }) => !SAME_IN_VERSION_2.test(name));
    if (other) return FRAMEWORK.at(other.node, 'noCounterpart', NAME, other.name);
    const [ask] = wordsIn(use, NEEDS_CONNECTION);
    if (ask) return FRAMEWORK.at(ask, 'needsConnection', NAME, ask.text);
    const [step] = wordsIn(use, REQUEST_PIPELINE);
    if (step) return FRAMEWORK.at(step, 'pastPipeline', step.text);
    if (zodOf(use.model, use.home).needsAdapter) return FRAMEWORK.at(use.imports[0], 'needsZod4', NAME);
    return declaresItself(use, NAME) ? toStrategy(use, root) : FRAMEWORK.at(use.imports[0], 'sharedVersion', NAME);
  },
  bridge(use, settings): Edit | undefined {
    const stream = rootsOf(use).find((root) => kindsOf(root)?.includes('SSE') ?? true);
    const sse = stream && `/${(literalAt(stream.arguments?.[0], 'sseEndpoint') ?? 'sse').replace(/^\//, '')}`;
    return bridgeStarts(use, settings, startsOf(use), { keepState: wordsIn(use, /sessionId/).some(isInTools), sse });
  },
};

function isInTools(word: ts.Node): boolean {
  return word.getSourceFile().text.includes(NAME) || /mcp-session-id/i.test(word.getSourceFile().text);
}

function rootsOf(use: Use): Invocation[] {
  return callsOf(use, 'forRoot(?:Async)?', 'McpModule');
}

/** The members of `McpTransportType` that are named. Without any, the module serves all three. */
function kindsOf(root: Invocation): string[] | undefined {
  const written = writtenAt(root.arguments?.[0], 'transport');
  const items = written && ts.isArrayLiteralExpression(written) ? [...written.elements] : [written];
  return items.every((item) => item && isAccess(item) && item.expression.getText() === 'McpTransportType')
    ? items.map((item) => nameOf(item!)!)
    : undefined;
}

function startsOf(use: Use): Start[] {
  return rootsOf(use).map((node) => ({
    node,
    transports: [...new Set((kindsOf(node) ?? ['STDIO', 'SSE']).map((kind) => (kind === 'STDIO' ? 'stdio' : 'http')))],
  }));
}
