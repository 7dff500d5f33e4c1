// @hono/mcp has no release on SDK 2. Its transport gives way to the SDK's own, which takes the raw request.
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  contains,
  enclosingFunction,
  enclosingStatement,
  findOwn,
  hasModifier,
  isTypeScript,
  receiverOf,
  unwrapAwait,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code, copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { filesMatching, propertiesOf, wordsIn } from '../../src/model/package-code.js';
import { printOptions } from '../entry/bridge/options.js';
import { handleNames } from '../handles/names.js';
import { NEEDS_CONNECTION, callsOf, importedNames, writtenAt } from './code.js';
import { type Edit, type Framework, type Move, type Use, isReport } from './framework.js';
import { bridgeHandlers } from './handlers.js';
import { setVersion } from './manifest.js';
import { FRAMEWORK } from './rules.js';

const NAME = '@hono/mcp';
const SUCCESSOR = 'WebStandardStreamableHTTPServerTransport';
const SUCCESSOR_MODULE = '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';

/** `allowedOrigins` is not among them: @hono/mcp refuses a request that has no Origin, and the SDK lets it in. */
const SAME_OPTIONS =
  /^(?:sessionIdGenerator|enableJsonResponse|eventStore|onsession(?:initialized|closed)|allowedHosts|enableDnsRebindingProtection)$/;

export const hono: Framework = {
  name: NAME,
  modules: /^@hono\/mcp(?:\/|$)/,
  transports: () => ['http'],
  bridge(use, settings): Edit | undefined {
    const transports = callsOf(use, 'StreamableHTTPTransport');
    const hasSessions = transports.some((transport) => {
      const generator = writtenAt(transport.arguments?.[0], 'sessionIdGenerator');
      return generator !== null && generator?.getText() !== 'undefined';
    });
    const options = hasSessions
      ? printOptions(use.imports[0], { handles: { tools: 'all', ...handleNames(use.model, settings) } })
      : [];
    return bridgeHandlers(use, transports, options);
  },
  move(use): Move | Report {
    const transports = callsOf(use, 'StreamableHTTPTransport');
    const dispatches = callsOf(use, 'handleRequest', 'StreamableHTTPTransport()').filter(ts.isCallExpression);
    const obstacle = otherApi(use, transports) ?? preparedHeader(use, dispatches);
    if (obstacle) return obstacle;
    if (dispatches.length === 0) return FRAMEWORK.at(use.imports[0], 'untraced', NAME, 'its transport to a route');

    const shared = transports.filter(
      (each) => !enclosingFunction(each) && !each.getText().includes('sessionIdGenerator'),
    );
    const decisions = [
      ...dispatches.map((call) => passRawRequest(use, call)),
      ...shared.map((transport) => makePerRequest(use, transport, dispatches)),
    ];
    const edit: Edit = (draft) => {
      for (const reference of referencesOf(use))
        if (!shared.some((transport) => contains(transport, reference)))
          draft.replace(reference, successor(draft, reference));
      for (const decision of decisions) (decision as Edit)(draft);
      if (filesMatching(use, /@hono\/mcp/).every((file) => use.imports.some((each) => each.parent === file)))
        setVersion(use, draft, NAME, undefined);
      draft.notes.push(
        'As the specification asks, a POST must now accept both application/json and text/event-stream.',
      );
    };
    return decisions.find(isReport) ?? { title: "Swap the transport of @hono/mcp for the SDK's own", edit };
  },
};

function referencesOf(use: Use): ts.Node[] {
  return importedNames(use).flatMap(({ node }) => bindingOf((node as ts.ImportSpecifier).name)?.references ?? []);
}

function successor(draft: Draft, anchor: ts.Node): string {
  return draft.import(anchor, SUCCESSOR, SUCCESSOR_MODULE, { isType: ts.isTypeReferenceNode(anchor.parent) });
}

function otherApi(use: Use, transports: (ts.CallExpression | ts.NewExpression)[]): Report | undefined {
  const other = importedNames(use).find(({ name }) => name !== 'StreamableHTTPTransport');
  if (other) return FRAMEWORK.at(other.node, 'noCounterpart', NAME, other.name === '*' ? 'This import' : other.name);
  const subclass = referencesOf(use).find(({ parent }) => ts.isExpressionWithTypeArguments(parent));
  if (subclass) return FRAMEWORK.at(subclass, 'noCounterpart', NAME, 'A subclass of the transport');
  const [method] = callsOf(use, 'handle\\w+Request', 'StreamableHTTPTransport()');
  if (method) return FRAMEWORK.at(method, 'noCounterpart', NAME, calledName(method)!);
  for (const options of transports.flatMap((transport) => transport.arguments?.[0] ?? [])) {
    const properties = propertiesOf(options);
    if (!properties) return FRAMEWORK.at(options, 'untraced', NAME, 'the options of its transport');
    for (const [key, property] of properties)
      if (!SAME_OPTIONS.test(key)) return FRAMEWORK.at(property, 'noCounterpart', NAME, `The option ${key}`);
  }
  return undefined;
}

/** Hono puts a header that is set ahead of the response only on a response that its context makes. */
function preparedHeader(use: Use, dispatches: ts.CallExpression[]): Report | undefined {
  const early = wordsIn(use, /header/).find(({ parent: { parent: call } }) => {
    const fn = enclosingFunction(call);
    if (!fn || !ts.isCallExpression(call) || call.arguments.length < 2) return false;
    const next = fn.parameters[1] && bindingOf(fn.parameters[1].name)?.references.at(-1);
    return next ? call.pos < next.pos : dispatches.some((dispatch) => contains(fn, dispatch));
  });
  return early && FRAMEWORK.at(early.parent.parent, 'noCounterpart', NAME, 'A header set ahead of the response');
}

/** @hono/mcp took the credentials and a body that was already read from Hono's context. */
function passRawRequest(use: Use, call: ts.CallExpression): Edit | Report {
  const [context, body] = call.arguments;
  const route = enclosingFunction(call);
  const readsBody = !body && filesMatching(use, /\.req\.(?:json|text|arrayBuffer|blob)\b|[vV]alidator\(/).length > 0;
  if (!context || !ts.isIdentifier(context) || !route || (readsBody && !hasModifier(route, ts.SyntaxKind.AsyncKeyword)))
    return FRAMEWORK.at(call, 'untraced', NAME, 'the request that this call is given');
  const write = code(call);
  const isTyped = !isTypeScript(call) || /\.set\(['"]auth['"],/.test(call.getSourceFile().text);
  // Hono's types refuse `get` for a variable that the app does not declare.
  const auth = isTyped ? write`${context.text}.get('auth')` : write`Reflect.get(${context.text}.var, 'auth')`;
  const options = [
    ...(body ? [`parsedBody: ${copyOf(body)}`] : []),
    ...(readsBody ? [`parsedBody: await ${context.text}.req.json().catch(() => undefined)`] : []),
    ...(filesMatching(use, /\bauthInfo\b|\.set\(['"]auth['"]/).length > 0 ? [`authInfo: ${auth}`] : []),
  ];
  const given = `${context.text}.req.raw${options.length > 0 ? `, { ${options.join(', ')} }` : ''}`;
  return (draft) => draft.replaceRange(call, context.getStart(), (body ?? context).end, given);
}

/** The SDK's transport serves one request unless it has sessions, so one that was made at start-up moves into the route. */
function makePerRequest(
  use: Use,
  transport: ts.NewExpression | ts.CallExpression,
  dispatches: ts.CallExpression[],
): Edit | Report {
  const [word] = wordsIn(use, NEEDS_CONNECTION);
  if (word) return FRAMEWORK.at(word, 'needsConnection', NAME, word.text);
  const binding = ts.isVariableDeclaration(transport.parent) ? bindingOf(transport.parent.name) : undefined;
  const declaration = enclosingStatement(transport);
  const [dispatch, second] = dispatches.filter((call) => bindingOf(receiverOf(call)!) === binding);
  const others = binding?.references.filter((each) => !dispatch || !contains(dispatch.expression, each)) ?? [];
  const connect = others.length === 1 ? others[0]!.parent : undefined;
  const connecting = connect && ts.isCallExpression(connect) ? connectingStatement(connect) : undefined;
  const route = dispatch && enclosingFunction(dispatch);
  const server = connecting && receiverOf(connect as ts.CallExpression)!;
  const isPlain =
    ts.isVariableStatement(declaration) &&
    !declaration.modifiers &&
    declaration.declarationList.declarations.length === 1;
  const isMovable = route?.body && ts.isBlock(route.body) && hasModifier(route, ts.SyntaxKind.AsyncKeyword);
  if (
    !server ||
    !ts.isIdentifier(server) ||
    second ||
    !isPlain ||
    !isMovable ||
    !(contains(route, connecting) || ts.isSourceFile(connecting.parent))
  )
    return FRAMEWORK.at(transport, 'untraced', NAME, 'this transport, which all requests share');

  return (draft) => {
    const options = transport.arguments?.[0] ? copyOf(transport.arguments[0]) : '';
    const lines = code(dispatch!)`
      const ${binding!.name} = new ${successor(draft, transport)}(${options});
      await ${server.text}.connect(${binding!.name});
    `;
    draft.remove(declaration);
    if (contains(route, connecting)) draft.replace(connecting, lines);
    else {
      draft.remove(connecting);
      draft.addBefore(enclosingStatement(dispatch!), lines);
    }
    // Only that change gives each request a server of its own.
    draft.needs.push('entry');
  };
}

/** `await server.connect(transport)`, with the `if (!server.isConnected())` that may stand around it. */
function connectingStatement(call: ts.CallExpression): ts.Statement | undefined {
  const statement = ts.findAncestor(call, ts.isExpressionStatement);
  if (calledName(call) !== 'connect' || !statement || unwrapAwait(statement.expression) !== call) return undefined;
  const guard = ts.isBlock(statement.parent) ? statement.parent.parent : statement.parent;
  if (!ts.isIfStatement(guard)) return statement;
  const isOnlyGuard =
    guard.expression.getText() === `!${receiverOf(call)!.getText()}.isConnected()` &&
    findOwn(guard, (node) => ts.isStatement(node) && !ts.isBlock(node)).length === 2;
  return isOnlyGuard ? guard : undefined;
}
