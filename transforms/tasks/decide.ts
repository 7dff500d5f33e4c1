// Which of a package's code belongs to the tasks of SDK 1, and whether all of it can run on SDK 2.
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  contains,
  enclosingFunction,
  isAccess,
  isTypeScript,
  nameOf,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { importsOf } from '../../src/edit/imports.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { propertiesOf, wordsIn, writtenAs } from '../../src/model/package-code.js';
import { folderOf } from '../../src/model/packages.js';
import { CONTEXT, MCP_SERVER, isSdk } from '../../src/model/sdk.js';
import { type ServerSite, serversAt, serversOf } from '../../src/model/servers/servers.js';
import type { Package } from '../../src/workspace/manifest.js';
import { TASKS } from './rules.js';

/** What the support module `task-store` has under SDK 1's names. */
const PROVIDED =
  /^(?:InMemoryTaskStore|isTerminal|(?:Request)?TaskStore|Task(?:Status)?|CreateTask(?:Options|Result)|GetTaskResult)$/;
/** The types of a task's handlers, which the support module `tasks` has. */
export const HANDLER_TYPES = /^(?:ToolTaskHandler|(?:Create)?TaskRequestHandlerExtra)$/;
const QUEUE = 'InMemoryTaskMessageQueue';

export interface TaskServer {
  server: ServerSite;
  options: ts.ObjectLiteralExpression;
  store: ts.ObjectLiteralElementLike;
  queue: ts.ObjectLiteralElementLike | undefined;
}

export interface TaskCode {
  servers: TaskServer[];
  /** The calls of `registerToolTask`. */
  tools: ts.CallExpression[];
  /** The `tools/call` handlers of low-level servers. */
  dispatchers: ts.Expression[];
  /** The requests that are sent with `relatedTask`. */
  asks: ts.CallExpression[];
  /** The items of imports from SDK 1 that concern tasks. */
  imported: { item: ts.ImportSpecifier | ts.BindingElement; name: string }[];
}

/** Undefined where no server has a task store. */
export function decideTasks(model: Model, home: Package): TaskCode | Report | undefined {
  if (!model.mentions(/\btaskStore\b/)) return undefined;
  const isHere = (node: ts.Node): boolean => folderOf(model, node) === home.folder;
  const sites = serversOf(model).filter(({ site, construction }) => {
    const options = construction?.arguments?.[1];
    return (
      isHere(site) &&
      options &&
      (propertiesOf(options)?.has('taskStore') || model.flow.members(options, 'taskStore').length > 0)
    );
  });
  if (sites.length === 0) return undefined;

  const servers = sites.map((site) => taskServer(model, site));
  const unfit = servers.find((each) => 'rule' in each);
  if (unfit) return unfit;
  const calls = (name: RegExp): ts.CallExpression[] =>
    model.callsNamed(name).filter(ts.isCallExpression).filter(isHere);
  const isOnTaskServer = (call: ts.CallExpression): boolean =>
    serversAt(model, receiverOf(call) ?? call).some((site) => site.isLowLevel && sites.includes(site));
  const related = wordsIn({ model, home }, /relatedTask/);
  const code: TaskCode = {
    servers: servers as TaskServer[],
    tools: calls(/^registerToolTask$/),
    dispatchers: calls(/^setRequestHandler$/)
      .filter((call) => /\bCallToolRequestSchema$/.test(call.arguments[0]?.getText() ?? '') && isOnTaskServer(call))
      .map((call) => call.arguments.at(-1)!),
    asks: related.flatMap((word) => askWith(word) ?? []),
    imported: model.files.filter(isHere).flatMap(taskImports),
  };

  const stray = related.find((word) => !askWith(word));
  if (stray) return TASKS.at(stray, 'relatedMessage');
  const tool = code.tools.find((call) => !isPlainRegistration(model, call));
  if (tool) return TASKS.at(tool.expression, 'untraced', 'this registration');
  const [listing] = calls(/^listTasks$/).filter(
    (call) => /\btaskStore$/.test(receiverOf(call)?.getText() ?? '') && call.arguments.length < 2,
  );
  if (listing) return TASKS.at(listing, 'listsTasks');
  return otherImport(code) ?? untypedUse(model, home, code) ?? code;
}

function taskServer(model: Model, server: ServerSite): TaskServer | Report {
  const argument = server.construction!.arguments![1]!;
  const given = writtenAs(argument);
  // The store is made again where the server is, so options that several servers share cannot move.
  const blockOf = (node: ts.Node): ts.Node | undefined => ts.findAncestor(node, ts.isStatement)?.parent;
  const isBeside = blockOf(given) === blockOf(argument) && enclosingFunction(given) === enclosingFunction(argument);
  const properties = isBeside ? propertiesOf(given) : undefined;
  const store = properties?.get('taskStore');
  if (!properties || !store) return TASKS.at(argument, 'untraced', 'these options');
  const other = properties.get('defaultTaskPollInterval') ?? properties.get('maxTaskQueueSize');
  if (other) return TASKS.at(other, 'used', nameOf(other)!);
  const queue = properties.get('taskMessageQueue');
  if (queue && !isSdk(model.flow, valueOfProperty(queue), /^InMemoryTaskMessageQueue\(\)$/))
    return TASKS.at(queue, 'used', 'A message queue of your own');
  // A server now lasts for one request, and a store that is cleared with it would lose its tasks at once.
  const variable = bindingOf(valueOfProperty(store));
  const clearing = variable?.references.find(({ parent }) => isAccess(parent) && nameOf(parent) === 'cleanup');
  if (clearing && enclosingFunction(variable!.declaration)) return TASKS.at(clearing.parent, 'clearedWithSession');
  return { server, options: unwrap(given) as ts.ObjectLiteralExpression, store, queue };
}

/** `server` in `server.experimental.tasks.registerToolTask(…)`. */
export function serverOf(call: ts.CallExpression): ts.Expression | undefined {
  const tasks = receiverOf(call);
  const experimental = tasks && isAccess(tasks) && nameOf(tasks) === 'tasks' ? tasks.expression : undefined;
  return experimental && isAccess(experimental) && nameOf(experimental) === 'experimental'
    ? experimental.expression
    : undefined;
}

function isPlainRegistration({ flow }: Model, call: ts.CallExpression): boolean {
  const [, config, handlers] = call.arguments;
  if (!config || !handlers || !isSdk(flow, serverOf(call), MCP_SERVER) || call.typeArguments) return false;
  const isNamed = /^[\w$.]+$/.test(config.getText());
  return (propertiesOf(config) !== undefined || isNamed) && flow.members(handlers, 'createTask').length > 0;
}

/** The call that has `{ relatedTask }` as its options, if it is one that a support function can stand for. */
function askWith(word: ts.Node): ts.CallExpression | undefined {
  const options = word.parent.parent;
  const call = options.parent;
  if (!ts.isCallExpression(call) || !receiverOf(call) || call.arguments.at(-1) !== options) return undefined;
  const keys = [...(propertiesOf(options)?.keys() ?? ['…'])];
  const count = { sendRequest: 3, request: 3, elicitInput: 2 }[calledName(call) ?? ''];
  return count === call.arguments.length && keys.every((key) => /^(?:relatedTask|timeout|signal)$/.test(key))
    ? call
    : undefined;
}

function taskImports(file: ts.SourceFile): TaskCode['imported'] {
  return importsOf(file)
    .filter(({ from }) => from.startsWith('@modelcontextprotocol/sdk/'))
    .flatMap(({ list = [] }) => [...list].map((item) => ({ item, name: (item.propertyName ?? item.name).getText() })))
    .filter(({ name }) => name.includes('Task') || name === 'isTerminal');
}

/** The variable that holds a server's queue and nothing else uses. It goes with the option. */
export function queueVariable({ queue }: TaskServer): ts.VariableStatement | undefined {
  const variable = queue && bindingOf(valueOfProperty(queue));
  const statement = variable?.references.length === 1 ? variable.declaration.parent.parent : undefined;
  return statement &&
    ts.isVariableStatement(statement) &&
    !statement.modifiers &&
    statement.declarationList.declarations.length === 1
    ? statement
    : undefined;
}

function otherImport({ imported, servers }: TaskCode): Report | undefined {
  const removed = servers.flatMap((each) => [each.queue ?? [], queueVariable(each) ?? []].flat());
  const stays = (use: ts.Node): boolean => !removed.some((node) => contains(node, use));
  const other = imported.find(({ item, name }) =>
    name === QUEUE ? bindingOf(item.name)?.references.some(stays) : !PROVIDED.test(name) && !HANDLER_TYPES.test(name),
  );
  return other && TASKS.at(other.item, 'used', other.name);
}

/** Only a task's own handlers are given a context whose type has these members. */
function untypedUse(model: Model, home: Package, { dispatchers }: TaskCode): Report | undefined {
  const typed = dispatchers.filter((handler) => ts.isFunctionLike(handler));
  const use = wordsIn({ model, home }, /taskStore|taskId|taskRequestedTtl/).find(({ parent }) => {
    const owner = isAccess(parent) ? parent.expression : ts.isBindingElement(parent) ? parent.parent.parent : undefined;
    const isTyped = typed.some((handler) => contains(handler, parent));
    return isTypeScript(parent) && !isTyped && isSdk(model.flow, owner, CONTEXT);
  });
  return use && TASKS.at(use, 'used', `${use.text} outside the handlers of a task`);
}
