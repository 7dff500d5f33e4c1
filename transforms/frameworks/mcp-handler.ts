// mcp-handler 2 serves both eras. It takes one object of options, has no HTTP+SSE, and answers at any path.
import semver from 'semver';
import { type Invocation, isFunction, pathOf, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { copyOf } from '../../src/edit/code.js';
import { VERSIONS } from '../../src/edit/dependencies.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { filesMatching, propertiesOf, wordsIn } from '../../src/model/package-code.js';
import { SDK_1, SERVER } from '../sdk-v2/symbols.js';
import { lockedVersion, rangeOf } from '../sdk-v2/versions.js';
import { NEEDS_CONNECTION, callsOf } from './code.js';
import { bridgeHandlers } from './handlers.js';
import { type Edit, type Framework, type Move, type Use, isReport } from './framework.js';
import { addPeer, declaresItself, setVersion } from './manifest.js';
import { FRAMEWORK } from './rules.js';

const NAME = 'mcp-handler';
const VERSION = '2.4.0';
const KEPT_OPTIONS = /^(?:verboseLogs|onEvent)$/;
const DROPPED_OPTIONS = /^(?:basePath|(?:streamableHttp|sse|sseMessage)Endpoint|disableSse|redisUrl|maxDuration)$/;

type Config = Map<string, ts.ObjectLiteralElementLike>;

export const mcpHandler: Framework = {
  name: NAME,
  modules: /^mcp-handler(?:\/|$)/,
  ready: '2.0.0',
  transports: () => ['http'],
  bridge: (use) => bridgeHandlers(use, callsOf(use, 'createMcpHandler'), []),
  move(use): Move | Report {
    const calls = callsOf(use, 'createMcpHandler');
    const [word] = wordsIn(use, NEEDS_CONNECTION);
    if (!declaresItself(use, NAME)) return FRAMEWORK.at(use.imports[0], 'sharedVersion', NAME);
    const decisions = calls.map((call) => moveOptions(use, call));
    const obstacle = decisions.find(isReport) ?? (word && FRAMEWORK.at(word, 'needsConnection', NAME, word.text));
    const edit: Edit = (draft) => {
      draft.opens = true;
      setVersion(use, draft, NAME, VERSION);
      addPeer(use, draft, SERVER, VERSIONS[SERVER]!);
      if (filesMatching(use, /@modelcontextprotocol\/sdk/).length === 0) setVersion(use, draft, SDK_1, undefined);
      for (const decision of decisions) (decision as Edit)(draft);
    };
    return obstacle ?? { title: `Upgrade mcp-handler to ${VERSION}, which serves 2026 clients`, edit };
  },
};

export const vercelAdapter: Framework = {
  ...mcpHandler,
  name: '@vercel/mcp-adapter',
  modules: /^@vercel\/mcp-adapter(?:\/|$)/,
  ready: undefined,
  move: (use) => FRAMEWORK.at(use.imports[0], 'renamed', use.framework.name, NAME),
};

/** Before 1.1 the callback ran once for the process, so what it declares was shared by all requests. */
function keptState({ model, home }: Use, call: Invocation): Report | undefined {
  if (semver.intersects(lockedVersion(model, home, NAME) ?? rangeOf(model, home, NAME)!, '>=1.1.0')) return undefined;
  const statements = model.flow
    .functions(call.arguments?.[0] ?? call)
    .flatMap(({ body }) => (body && ts.isBlock(body) ? body.statements.filter(ts.isVariableStatement) : []));
  const variable = statements
    .flatMap(({ declarationList }) => declarationList.declarations)
    .find(({ initializer }) => !initializer || !isFunction(initializer));
  return variable && FRAMEWORK.at(variable, 'keepsState', NAME, variable.name.getText());
}

function moveOptions(use: Use, call: Invocation): Edit | Report {
  const [, options, given] = call.arguments ?? [];
  const config: Config | undefined = given ? propertiesOf(given) : new Map();
  const path = config && endpointOf(use, config);
  if (!config || path === undefined || call.arguments?.some(ts.isSpreadElement))
    return sseOf(use, call, config ?? new Map()) ?? FRAMEWORK.at(given ?? call, 'untraced', NAME, 'these options');
  const obstacle = sseOf(use, call, config) ?? lostOption(use, config) ?? keptState(use, call);
  if (obstacle) return obstacle;

  const kept = [...config].filter(([key]) => KEPT_OPTIONS.test(key)).map(([, property]) => copyOf(property));
  return (draft) => {
    if (options && given) {
      const literal = unwrap(options);
      const isEmpty = ts.isObjectLiteralExpression(literal)
        ? literal.properties.length === 0
        : literal.getText() === 'undefined';
      draft.removeItems(call.arguments!, isEmpty && kept.length === 0 ? [options, given] : [given]);
      if (kept.length > 0 && isEmpty) draft.replace(options, `{ ${kept.join(', ')} }`);
      else if (kept.length > 0 && ts.isObjectLiteralExpression(literal)) draft.append(literal, kept);
      else if (kept.length > 0) draft.wrap(options, '{ ...', `, ${kept.join(', ')} }`);
    }
    // A route such as app/[transport] is handed other paths too, which a check on the real one would not see.
    if (
      !pathOf(call)
        .replace(/\.\w+$/, '')
        .endsWith(`app${path}/route`)
    )
      draft.wrap(call, `${draft.support(call, 'only-at', 'onlyAt')}(${quoted(call, path)}, `, ')');
  };
}

function endpointOf({ model }: Use, config: Config): string | undefined {
  const property = config.get('basePath') ?? config.get('streamableHttpEndpoint');
  if (!property) return '/mcp';
  const [value, other] = model.flow.values(valueOfProperty(property));
  const isConstant = !ts.isBinaryExpression(unwrap(valueOfProperty(property)));
  if (value?.kind !== 'string' || other || !isConstant) return undefined;
  return config.has('basePath') ? `${value.node.text.replace(/\/$/, '')}/mcp` : value.node.text;
}

/** HTTP+SSE works only with Redis. Without a third argument, its address comes from the environment. */
function sseOf(use: Use, call: Invocation, config: Config): Report | undefined {
  if (textOf(config.get('disableSse')) === 'true') return undefined;
  const { tree } = use.model;
  const namesRedis = (path: string): boolean =>
    /(?:\.env[^/]*|\.md|\.json|\.[jt]s)$/.test(path) && /\b(?:REDIS|KV)_URL\b/.test(tree.text(path) ?? '');
  const place = call.arguments?.[2] ? config.get('redisUrl') : tree.workspace.files.some(namesRedis) && call.expression;
  return place ? FRAMEWORK.at(place, 'servesSse', NAME, 'set disableSse: true') : undefined;
}

function lostOption({ model }: Use, config: Config): Report | undefined {
  for (const [key, property] of config) {
    const listeners = key === 'onEvent' ? model.flow.functions(valueOfProperty(property)) : [];
    if (listeners.some((fn) => /SESSION_|\b(?:sessionId|requestId|result)\b/.test(fn.getText())))
      return FRAMEWORK.at(property, 'noCounterpart', NAME, 'What this listener reads of the events');
    if (!KEPT_OPTIONS.test(key) && !DROPPED_OPTIONS.test(key) && textOf(property) !== 'undefined')
      return FRAMEWORK.at(property, 'noCounterpart', NAME, `The option ${key}`);
  }
  return undefined;
}

function textOf(property: ts.ObjectLiteralElementLike | undefined): string | undefined {
  return property && valueOfProperty(property).getText();
}
