// Keeps a server's tasks, with their work and their store, on SDK 2. What it cannot keep, sdk-v2 reports.
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { calledName, isTypeScript, pathOf, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { copyOf } from '../../src/edit/code.js';
import { Draft } from '../../src/edit/draft.js';
import { install } from '../../src/edit/install.js';
import { statementRemoval } from '../../src/edit/removal.js';
import { quoted } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { propertiesOf } from '../../src/model/package-code.js';
import { foldersMentioning } from '../../src/model/packages.js';
import type { Settings } from '../settings.js';
import type { Outcome } from '../transform.js';
import { HANDLER_TYPES, type TaskCode, type TaskServer, decideTasks, queueVariable, serverOf } from './decide.js';
import { TASKS } from './rules.js';

export function tasks(model: Model, { store }: Settings): Outcome {
  const drafts = [...foldersMentioning(model, /\btaskStore\b/)].flatMap((folder) => {
    const code = decideTasks(model, model.tree.packageOf(`${folder}/package.json`));
    if (!code || 'rule' in code) return [];
    const draft = new Draft(
      folder === '.' ? 'tasks' : `tasks:${folder}`,
      'Keep tasks, and offer them to 2026 clients as the extension',
      ['sdk-v2'],
    );
    for (const server of code.servers) enable(model, draft, server, store);
    for (const call of code.tools) moveTool(model, draft, call);
    for (const handler of code.dispatchers)
      draft.wrap(handler, `${draft.support(handler, 'tasks', 'withTasks')}(`, ')');
    for (const call of code.asks) {
      const name = calledName(call) === 'elicitInput' ? 'elicitInTask' : 'askInTask';
      draft.replace(call.expression, draft.support(call, 'task-asks', name));
    }
    moveImports(draft, code);
    draft.ifSkipped.push(TASKS.at(code.servers[0]!.store, 'notMoved'));
    draft.notes.push(
      store === 'redis'
        ? 'A task runs on the replica that made it. The others answer for it through MCP_STATE_URL.'
        : 'Only the process that made a task answers for it. With --store redis, any replica does.',
    );
    return [draft];
  });
  return { drafts, reports: [] };
}

function enable(model: Model, draft: Draft, found: TaskServer, kind: Settings['store']): void {
  const { server, options, store, queue } = found;
  const rest = (anchor: ts.Node): string => {
    if (kind === 'memory') return `{ ${copyOf(store)} }`;
    const name = quoted(anchor, model.tree.packageOf(pathOf(anchor)).manifest.name ?? 'server');
    return `{ ${copyOf(store)}, directory: ${draft.support(anchor, 'redis-tasks', 'redisTasks')}(${name}) }`;
  };
  install(model, draft, server, { module: 'tasks', name: 'enableTasks', rest });
  draft.removeItems(options.properties, queue ? [store, queue] : [store]);
  const variable = queueVariable(found);
  if (variable) draft.remove(variable);
}

function moveTool({ flow }: Model, draft: Draft, call: ts.CallExpression): void {
  const [config, handlers] = [call.arguments[1]!, call.arguments[2]!];
  const written = propertiesOf(config)?.get('execution');
  const isHidden = !propertiesOf(config) && flow.members(config, 'execution').length > 0;
  const execution = written ? copyOf(valueOfProperty(written)) : isHidden && `${config.getText()}.execution`;
  if (written) draft.removeItems((written.parent as ts.ObjectLiteralExpression).properties, [written]);
  draft.replaceRange(call, serverOf(call)!.end, call.expression.end, '.registerTool');
  // The compiler cannot infer that a tool takes no arguments.
  const isBare =
    isTypeScript(call) && !propertiesOf(config)?.has('inputSchema') && flow.members(config, 'inputSchema').length === 0;
  draft.wrap(
    handlers,
    `${draft.support(call, 'tasks', 'taskTool')}${isBare ? '<[]>' : ''}(`,
    execution ? `, ${execution})` : ')',
  );
}

/** Each name keeps its uses, and is taken from the support module. */
function moveImports(draft: Draft, { imported }: TaskCode): void {
  const moved = imported.filter(({ name }) => name !== 'InMemoryTaskMessageQueue');
  for (const { item, name } of moved) {
    const isType =
      !/^(?:InMemoryTaskStore|isTerminal)$/.test(name) || ts.isPartOfTypeOnlyImportOrExportDeclaration(item);
    const local = bindingOf(item.name)!.name;
    const from = HANDLER_TYPES.test(name) ? 'support:tasks' : 'support:task-store';
    draft.imports.push({ path: pathOf(item), name, local, from, isType });
  }
  for (const list of new Set(imported.map(({ item }) => item.parent))) {
    const items = imported.filter(({ item }) => item.parent === list).map(({ item }) => item);
    const statement = ts.findAncestor(list, ({ parent }) => ts.isSourceFile(parent))!;
    if (items.length === list.elements.length)
      draft.edit(pathOf(list), statementRemoval(statement, statement.getStart()));
    else draft.removeItems(list.elements, items);
  }
}
