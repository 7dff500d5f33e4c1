// What a call does when its code is not ours to read. Known APIs first, then what its name says.
import { bindingOf } from '../syntax/scope.js';
import {
  type Invocation,
  calledName,
  findAll,
  isAwait,
  isInvocation,
  nameOf,
  outermost,
  rootOf,
  unwrap,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { External } from '../flow/values.js';

/** `io` may do anything. `fresh` gives another value each time. Logging to the console counts as pure. */
export type Effect = 'pure' | 'read' | 'io' | 'fresh' | 'write';

const RANKS: Effect[] = ['pure', 'read', 'fresh', 'io', 'write'];

export function gravest(effects: Effect[]): Effect {
  return RANKS[Math.max(0, ...effects.map((effect) => RANKS.indexOf(effect)))]!;
}

const PURE_PACKAGES =
  /^(?:zod|valibot|ajv|path|url|util|querystring|assert|buffer|timers|async_hooks|lodash|ramda|chalk|picocolors|semver|yaml|js-yaml|minimatch|picomatch|diff|date-fns|debug|pino|winston|consola|@opentelemetry\/api)(?:$|[/-])/;
const FRESH_PACKAGES = /^(?:uuid|nanoid|ulid|cuid|@paralleldrive\/cuid2|perf_hooks)(?:$|\/)/;
const BUILT_IN_METHODS = new Set(
  [String, Array, Map, Set, Number, Date, RegExp, Promise, Function, Object, URLSearchParams]
    .flatMap((type) => Object.getOwnPropertyNames(type.prototype))
    .concat('parse', 'safeParse', 'json', 'text', 'arrayBuffer', 'digest', 'throwIfAborted', 'subarray')
    .filter((name) => !/^(?:link|append|exec|search|constructor|big|small|sub|sup|fixed|anchor)$/.test(name)),
);
const READ_VERBS =
  /^(?:get|list|read|find|fetch|load|lookup|search|describe|stat|lstat|exists|access|realpath|has|is|can|count|select|head|peek|inspect|resolve|validate|format|parse|to)(?:$|[A-Z_]|dir|link|File)/;
const WRITE_WORDS =
  /(?:^|(?<=[a-z_]))(?:[Cc]reate|[Uu]pdate|[Dd]elete|[Rr]emove|[Ii]nsert|[Uu]psert|[Ww]rite|[Aa]ppend|[Ss]end|[Pp]ost|[Pp]ut|[Pp]atch|[Ss]ave|[Pp]ublish|[Cc]harge|[Ii]ncr|[Ii]ncrement|[Nn]ext|[Nn]ew|[Ll]ock|[Rr]eserve|[Cc]laim)(?![a-z])/;

const WRITING_SQL = /^['"`]\s*(?:insert\s+(?:or|into)|update\s+\S+\s+set|delete\s+from|replace\s+into)\b/i;

export function isBuiltInName(name: string): boolean {
  return BUILT_IN_METHODS.has(name);
}

export function soundsLikeRead(name: string): boolean {
  return READ_VERBS.test(name) && !WRITE_WORDS.test(name);
}

export function libraryEffect(call: Invocation, callee: External | undefined): Effect {
  const name = calledName(call) ?? '';
  const { module = '', path = '' } = callee?.path.startsWith('Request.') ? {} : (callee ?? {});
  const isOnResult = path.includes('()');
  if (module === 'global' && !isOnResult) return globalEffect(call, path);
  if (module === 'support') return /^(?:sendLog|notify|listeners\.)/.test(path) ? 'write' : 'pure';
  if (module === 'sdk' && !path.startsWith('Client()'))
    return /^(?:send|notif|log$|register|enable|disable|update|remove|close)/.test(name) ? 'write' : 'pure';
  if (module === 'crypto') return /^(?:random|generate|getRandom)/.test(name) ? 'fresh' : 'pure';
  if (FRESH_PACKAGES.test(module) && !isOnResult) return 'fresh';
  if (/^(?:dayjs|moment|luxon)$/.test(module))
    return (path === '' && !call.arguments?.length) || name === 'now' ? 'fresh' : 'pure';
  if (module === 'util' && isOnResult) return 'io';
  if (PURE_PACKAGES.test(module) || (module === 'global' && !path.startsWith('fetch'))) return 'pure';
  if (ts.isNewExpression(call)) return /^(?:Worker|WebSocket|ObjectId)$/.test(name) ? 'write' : 'pure';
  if (name === 'fetch') return fetchEffect(call);
  if (name !== 'prepare' && runsWritingStatement(call, callee)) return 'write';
  if (module === 'os') return 'pure';
  if (/^(?:log|logger)$/i.test(nameOfReceiver(call)) && /^(?:trace|debug|info|warn|error|log)$/.test(name))
    return 'pure';

  // A package's `get` or `find` may share its name with an array's, but only the package's is awaited.
  const isAwaited = isAwait(outermost(call).parent) && !/^(?:then|catch|finally|json|text|arrayBuffer)$/.test(name);
  const isMethod = !ts.isIdentifier(unwrap(call.expression));
  const mayBePackage =
    module !== '' && module !== 'global' && (!isOnResult || /^(?:get|set|add|push|delete|clear|call|pop)$/.test(name));
  if (isMethod && isBuiltInName(name) && !isAwaited && !mayBePackage) return 'pure';
  if (name === 'exec' && !callee && !isAwaited && !ts.isExpressionStatement(call.parent)) return 'pure';
  if (/^(?:query|execute)$/.test(name) && onlySelects(call.arguments?.[0]?.getText() ?? '')) return 'read';
  if (/^fs(?:$|[/-])|^child_process$/.test(module) && !isOnResult) return soundsLikeRead(name) ? 'read' : 'write';
  return soundsLikeRead(name) ? 'read' : WRITE_WORDS.test(name) ? 'write' : 'io';
}

/** A library's tag runs a statement or a command, if something waits for it. Otherwise it only builds a text. */
export function tagEffect(template: ts.TaggedTemplateExpression): Effect {
  const { parent } = outermost(template);
  const isHandedOn = ts.isReturnStatement(parent) || ts.isArrowFunction(parent) || ts.isArrayLiteralExpression(parent);
  const runs =
    isAwait(parent) ||
    ts.isExpressionStatement(parent) ||
    (ts.isPropertyAccessExpression(parent) && /^(?:then|catch|finally)$/.test(parent.name.text)) ||
    (isHandedOn && /sql|query|exec|\$|^(?:db|tx)$/i.test(template.tag.getText()));
  if (!runs) return 'pure';
  return onlySelects(template.template.getText()) ? 'read' : 'write';
}

/** `db.get('insert … returning id')`, or any use of a statement that was prepared from such a text. */
function runsWritingStatement(call: Invocation, callee: External | undefined): boolean {
  const declaration = bindingOf(rootOf(call.expression))?.declaration;
  const source = declaration && ts.isVariableDeclaration(declaration) && declaration.initializer;
  const prepared = callee?.path.includes('prepare()') && source && isInvocation(source) ? source : call;
  return callee !== undefined && WRITING_SQL.test(prepared.arguments?.[0]?.getText() ?? '');
}

function onlySelects(statement: string): boolean {
  return /^['"`]\s*select\b/i.test(statement) && !/\bfor update\b|\bnextval\b/i.test(statement);
}

function nameOfReceiver(call: Invocation): string {
  return /(\w+)\??\.\w+$/.exec(call.expression.getText())?.[1] ?? '';
}

function globalEffect(call: Invocation, path: string): Effect {
  const name = path.replace(/^global(?:This)?\./, '');
  if (name === 'fetch') return fetchEffect(call);
  if (name === 'Date') return call.arguments?.length ? 'pure' : 'fresh';
  if (
    /^(?:Date\.now|Math\.random|performance\.now|crypto\.(?:randomUUID|getRandomValues)|process\.(?:hrtime|uptime|memoryUsage))/.test(
      name,
    )
  )
    return 'fresh';
  return /^process\.(?:exit|kill|chdir|on|once)$/.test(name) ? 'write' : 'pure';
}

function fetchEffect(call: Invocation): Effect {
  const options = call.arguments?.[1] && unwrap(call.arguments[1]);
  if (!options) return 'read';
  if (!ts.isObjectLiteralExpression(options) || options.properties.some(ts.isSpreadAssignment)) return 'io';
  const method = options.properties.find((property) => nameOf(property) === 'method');
  const [literal] =
    method && ts.isPropertyAssignment(method) ? findAll(method.initializer, ts.isStringLiteralLike) : [];
  if (
    !method ||
    (literal && literal === (method as ts.PropertyAssignment).initializer && /^(?:GET|HEAD)$/i.test(literal.text))
  )
    return 'read';
  return literal ? 'write' : 'io';
}
