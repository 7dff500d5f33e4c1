// The calls and stores that session plumbing is made of.
import { isExternal } from '../../analysis/flow/values.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type Invocation,
  calledName,
  enclosingFunction,
  findAll,
  findOwn,
  isAccess,
  isFunction,
  isInvocation,
  nameOf,
  receiverOf,
  unwrap,
  unwrapAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk, supportCallee } from '../sdk.js';
import { sessionIdsIn } from '../state/lifecycle.js';
import { isTransport, isTransportTable } from '../state/sessions.js';
import { containerSites, isKeyedByClient } from '../state/stashes.js';
import { assignedHooks, forgetsSession } from '../servers/hooks.js';
import { onlyCloses } from './closing.js';
import { type Connection, connectionsOf } from './entries.js';
import { isLog, isQuiet } from './quiet.js';
import type { Arguments } from './session-parts.js';
import { isSessionKey, isSessionTest, makesId } from './session-tests.js';

/** A form on the list, with the parts of it that have to be plumbing too. */
export interface Form {
  parts?: readonly (ts.Node | undefined)[];
  /** Functions that run later, when the session opens, idles or closes. */
  hooks?: readonly ts.Node[];
  /** The callbacks of `then`, and of `catch`. */
  next?: readonly ts.Node[];
  failures?: readonly ts.Node[];
  role?: 'connects' | 'dispatches';
  /** It answers the request. */
  answers?: boolean;
  intercepts?: boolean;
  /** A table or a variable in which it files something of a session's. */
  table?: ts.Node;
  startsTimer?: boolean;
  /** A timer that it stops or puts off. */
  timer?: ts.Node;
}

const BUILT_INS =
  /^(?:String|Boolean|Number|Date(?:\.now|\(\)\.\w+)?|Array\.isArray|JSON\.stringify|Object\.(?:keys|values)|URL|\w*Error|Promise\.resolve)$/;
const ANSWERS =
  /^(?:status|sendStatus|code|json|send|end|writeHead|text|body|type|set|header|setHeader|throw|notFound)$/;
const STREAM_HEADER = /^(?:mcp-session-id|content-type|cache-control|connection|x-accel-buffering|transfer-encoding)$/i;

export function callForm(model: Model, call: Invocation, given: Arguments): Form | undefined {
  const [name, receiver, args] = [calledName(call) ?? '', receiverOf(call), call.arguments ?? []];
  const isGlobal = (path: RegExp): boolean =>
    model.flow.values(call.expression).some((each) => isExternal(each, 'global', path));
  const isSession = (node: ts.Node | undefined): boolean => node !== undefined && isSessionTest(model, node, given);
  const parts = [receiver, ...args];

  if (receiver && isTransport(model, receiver)) {
    if (!isSession(receiver)) return undefined;
    if (/^handle(?:Request|PostMessage)$/.test(name)) return { role: 'dispatches', parts };
    return /^(?:close|start)$/.test(name) ? { parts } : undefined;
  }
  if (isSdk(model.flow, receiver, ANY_SERVER)) {
    if (name === 'connect') return isSession(args[0]) ? { role: 'connects', parts } : undefined;
    return name === 'close' ? { parts } : undefined;
  }
  if (name === 'then') return { parts: [receiver], next: args.slice(0, 1), failures: args.slice(1) };
  if (name === 'catch') return { parts: [receiver], failures: args };
  if (name === 'finally') return { parts: [receiver], next: args };
  if (isSession(call) || makesId(model, call.expression) || isGlobal(BUILT_INS))
    return { parts: parts.filter(isPlain) };
  if (/^(?:sessionKey|handleOr|clientKey)$/.test(supportCallee(model.flow, call) ?? '')) return { parts };
  // An `oninitialized` that only logs the session's id.
  if (supportCallee(model.flow, call) === 'onClientArrives' && logsSessionId(model, args[1]))
    return { hooks: args.slice(1, 2) };
  if (isGlobal(/^set(?:Timeout|Interval)$/))
    return { hooks: args.slice(0, 1), parts: args.slice(1), startsTimer: true };
  if (isGlobal(/^clear(?:Timeout|Interval)$/)) return { parts, timer: args[0] };
  if (/^(?:unref|refresh)$/.test(name)) return { parts, timer: receiver };
  if (isGlobal(/^Response(?:\.json)?$/) || isNext(call)) return { answers: true, parts };
  if (!receiver) return undefined;

  if (/^(?:set|add|push|delete|splice|indexOf|filter)$/.test(name) && isTransportTable(model, receiver))
    return name === 'set' && !isSession(args[0]) ? undefined : { parts, table: receiver };
  const isBySession = args[0] !== undefined && isSessionKey(model, args[0], given);
  if (name === 'delete' && isBySession) return { parts };
  if (name === 'set' && args.length === 2 && !isExchange(receiver) && isBySession)
    return isBookkeeping(model, receiver, args[1]!, given) ? { parts, table: receiver } : undefined;
  return isExchange(receiver) ? exchangeForm(model, call, name) : undefined;
}

function logsSessionId(model: Model, hook: ts.Node | undefined): boolean {
  const body = hook && isFunction(hook) ? hook.body! : undefined;
  return body !== undefined && (isQuiet(model, body) || isLog(model, body)) && sessionIdsIn(model, body).length > 0;
}

/** A callback that `isSessionTest` has read needs no second reading. */
function isPlain(node: ts.Node | undefined): boolean {
  return node !== undefined && !ts.isFunctionLike(node);
}

/** A method of the request or the response. */
function exchangeForm(model: Model, call: Invocation, name: string): Form | undefined {
  const [receiver, args] = [receiverOf(call), call.arguments ?? []];
  const [key = ''] = args[0] ? model.flow.strings(args[0]) : [];
  const parts = [receiver, ...args];
  if (/^(?:on|once)$/.test(name))
    return /^(?:close|finish|error|aborted)$/.test(key) ? { hooks: args.slice(1) } : undefined;
  const readsHeader = /^(?:get|header)$/.test(name) && args.length === 1;
  const tendsStream =
    /^(?:hijack|flushHeaders|setTimeout|setKeepAlive|setNoDelay)$/.test(name) ||
    (/^(?:setHeader|set|header)$/.test(name) && STREAM_HEADER.test(key)) ||
    (name === 'write' && /^(?::|event:)/.test(key || args[0]?.getText().slice(1) || ''));
  if (readsHeader || tendsStream) return { parts };
  return ANSWERS.test(name) ? { answers: true, parts } : undefined;
}

/** Whether a chain such as `reply.raw` or `res.status(400)` starts at a parameter, and stays on it. */
function isExchange(expression: ts.Node): boolean {
  const node = unwrapAwait(expression);
  if (ts.isCallExpression(node)) return receiverOf(node) !== undefined && isExchange(receiverOf(node)!);
  if (isAccess(node))
    return /^(?:raw|req|res|request|response|socket)$/.test(nameOf(node) ?? '') && isExchange(node.expression);
  return bindingOf(node)?.declaration.kind === ts.SyntaxKind.Parameter;
}

/** `next(error)`. Without an argument, it would hand the request to code that has not been read. */
function isNext({ expression, arguments: args }: Invocation): boolean {
  return args?.length === 1 && bindingOf(unwrap(expression))?.declaration.kind === ts.SyntaxKind.Parameter;
}

export function storeForm(model: Model, node: ts.Node, given: Arguments): Form | undefined {
  const value = ts.isBinaryExpression(node) ? node.right : undefined;
  const operand = ts.isBinaryExpression(node)
    ? node.left
    : ts.isDeleteExpression(node)
      ? node.expression
      : (node as ts.PrefixUnaryExpression).operand;
  const target = unwrap(operand);
  if (!isAccess(target)) {
    const declaration = bindingOf(target)?.declaration;
    const isLocal =
      declaration &&
      enclosingFunction(declaration.name!) &&
      ts.findAncestor(node, (each) => each === enclosingFunction(declaration.name!));
    const isOwn =
      isLocal && (isInRoute(model, declaration) || enclosingFunction(node) === enclosingFunction(declaration.name!));
    if (isOwn) return { parts: [value] };
    return isTransport(model, target) || isTransportTable(model, target)
      ? { parts: [value], table: target }
      : undefined;
  }

  const [name, owner] = [nameOf(target) ?? '', target.expression];
  const key = ts.isElementAccessExpression(target) ? target.argumentExpression : undefined;
  const isKey = isTransportTable(model, owner) ? isSessionTest : isSessionKey;
  const isBySession = key !== undefined && !ts.isLiteralExpression(key) && isKey(model, key, given);
  const parts = [owner, key, value];
  if (isTransport(model, owner))
    return value && /^on(?:close|error)$/.test(name) ? { hooks: [value] } : { intercepts: true };
  if (isSdk(model.flow, owner, ANY_SERVER)) {
    if (endsProcessWithStream(model, node)) return {};
    const isHook = value && (name === 'onerror' || forgetsSession(model, node));
    return isHook ? { hooks: [value] } : undefined;
  }
  if (isBySession && !value) return { parts };
  if (isBySession)
    return isTransportTable(model, owner) || isBookkeeping(model, owner, value!, given)
      ? { parts, table: owner }
      : undefined;
  if (isTransport(model, target) && !key) return { parts, table: target };
  if (isTransportTable(model, owner) && !key)
    return !value || isBookkeeping(model, undefined, value, given) ? { parts } : undefined;
  if (!isExchange(owner)) return undefined;
  return name === 'respond'
    ? { parts }
    : /^(?:status|statusCode|body)$/.test(name)
      ? { answers: true, parts }
      : undefined;
}

/**
 * Whether the route of an SSE stream gives the process's one server an `onclose` that only shuts the process down.
 * A 2026 client has no stream that could close, so its server goes without that hook.
 */
export function endsProcessWithStream(model: Model, node: ts.Node): boolean {
  const shutsDown = (code: ts.Node | undefined): boolean => {
    if (!code || isQuiet(model, code) || isLog(model, code)) return true;
    if (ts.isBlock(code)) {
      const mayClose = exits(code.statements.at(-1));
      return code.statements.every((each) => shutsDown(each) || (mayClose && onlyCloses(model, [each])));
    }
    if (!ts.isIfStatement(code)) return exits(code);
    return (
      findAll(code.expression, isInvocation).length === 0 && [code.thenStatement, code.elseStatement].every(shutsDown)
    );
  };
  const exits = (code: ts.Node | undefined): boolean => {
    const call = code && ts.isExpressionStatement(code) ? code.expression : code;
    const isAlways = code !== undefined && findOwn(code.parent, ts.isReturnStatement).length === 0;
    return isAlways && call !== undefined && ts.isCallExpression(call) && call.expression.getText() === 'process.exit';
  };
  const { functions = [] } = assignedHooks(model, 'onclose').find((hook) => hook.node === node) ?? {};
  const isBeside = ({ kind, buildsServer, call }: Connection): boolean =>
    kind === 'sse' && !buildsServer && enclosingFunction(call) === enclosingFunction(node);
  const actsOnExit = ({ expression, arguments: args }: Invocation): boolean =>
    /^process\.\w+ .exit.$/.test(`${expression.getText()} ${args?.[0]?.getText()}`) &&
    !onlyCloses(model, model.flow.functions(args!.at(-1)!));
  return (
    functions.length > 0 &&
    connectionsOf(model).some(isBeside) &&
    functions.every(({ body }) => shutsDown(body)) &&
    !model.callsNamed(/^(?:on|once|addListener)$/).some(actsOnExit)
  );
}

/** Whether a variable is made anew for each session, as those beside its transport are. */
function isInRoute(model: Model, declaration: ts.NamedDeclaration): boolean {
  const home = enclosingFunction(declaration.name!);
  return model.callsNamed(/ServerTransport$/).some((made) => enclosingFunction(made) === home);
}

/** A time, a timer, a flag or the session's server, filed in a place that no tool has for its state. */
function isBookkeeping(model: Model, container: ts.Node | undefined, value: ts.Node, given: Arguments): boolean {
  if (container && containerSites(model, container).some((site) => isKeyedByClient(model, site))) return false;
  const isTime = model.flow
    .values(value)
    .some((each) => isExternal(each, 'global', /^(?:Date|set(?:Timeout|Interval))\b/));
  return isTime || isSessionTest(model, value, given);
}
