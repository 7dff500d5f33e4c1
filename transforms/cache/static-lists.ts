// Which of a server's lists are the same for as long as its process runs.
import type { Call } from '../../src/analysis/library/call-row.js';
import { builtInRow } from '../../src/analysis/library/library.js';
import { effectsOf } from '../../src/model/effects.js';
import { type Chain, chainsTo, iterationOf } from '../../src/model/servers/chains.js';
import { influencesOn, resultsOf, testsAround } from '../../src/model/notifications/influences.js';
import { type List, listChangesOf, templateListers } from '../../src/model/notifications/list-changes.js';
import type { Model } from '../../src/model/model.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk, supportCallee } from '../../src/model/sdk.js';
import { sendsOf } from '../../src/model/notifications/sends.js';
import { type ServerSite, handlersOf } from '../../src/model/servers/servers.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  isFunction,
  isInvocation,
} from '../../src/analysis/syntax/syntax.js';
import { unseenHandlersOf } from '../../src/model/servers/unseen.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

const METHODS: Record<string, List> = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resources',
};

export function staticLists(model: Model, server: ServerSite): string[] {
  if (unseenHandlersOf(model, server).length > 0) return [];
  return Object.keys(METHODS).filter((method) => {
    const list = METHODS[method]!;
    const changes = listChangesOf(model).filter((each) => each.list === list && each.servers.includes(server));
    const handlers = handlersOf(model).filter((each) => each.method === method && each.servers.includes(server));
    const listers = [
      ...handlers.flatMap(({ functions }) => functions),
      ...(method === 'resources/list' ? templateListers(model) : []),
    ];
    const chains = changes.flatMap(({ call }) => chainsTo(model, call));
    const isDoubtful =
      changes.length + handlers.length === 0 ||
      handlers.some(({ functions }) => functions.length === 0) ||
      sendsOf(model).some(({ change }) => change === `${list}Changed`) ||
      !chains.every((chain) => isSetUp(chain, server));
    if (isDoubtful) return false;
    const inputs = [
      ...changes.flatMap(({ call, isRegistration }) =>
        isRegistration ? call.arguments.slice(0, -1) : [...call.arguments],
      ),
      ...chains.flatMap((chain) => withinSetUp(chain, server).flatMap(testsAround)),
      ...listers.flatMap((fn) => resultsOf(model, fn)),
    ];
    return isFixed(model, inputs, listers);
  });
}

/** The steps of a chain up to the function that builds the server. */
function withinSetUp({ steps }: Chain, server: ServerSite): ts.Node[] {
  const builder = enclosingFunction(server.construction ?? server.site);
  const last = steps.findIndex((step) => enclosingFunction(step) === builder);
  return last < 0 ? steps : steps.slice(0, last + 1);
}

/** Whether code runs while the server is built, and not later from a handler, a timer or an event. */
function isSetUp(chain: Chain, server: ServerSite): boolean {
  return chain.trigger === 'none' && withinSetUp(chain, server).every((step) => !isFunction(step) || iterationOf(step));
}

function isFixed(model: Model, inputs: ts.Node[], listers: FunctionNode[]): boolean {
  const { nodes, changes } = influencesOn(model, inputs);
  const varies = (node: ts.Node): boolean => {
    // What a module works out as it loads stays as it is.
    if (!enclosingFunction(node)) return false;
    if (ts.isParameter(node))
      return (
        !iterationOf(node.parent) &&
        !isPureCallback(model, node.parent) &&
        model.flow.callersOf(node.parent as FunctionNode).length === 0
      );
    if (ts.isBindingElement(node)) return varies(ts.walkUpBindingElementsAndPatterns(node));
    if (!isInvocation(node)) return false;
    if (ts.isNewExpression(node))
      return !isPureCall(model, node) || (model.flow.callees(node).length > 0 && Boolean(node.arguments?.length));
    const isSupport = !/^(?:undefined|fromZod3|withZod3)$/.test(String(supportCallee(model.flow, node)));
    return isSupport || !isPureCall(model, node) || isSdk(model.flow, node.expression, /\.getClient\w+$/);
  };
  const isLate = (node: ts.Node): boolean =>
    chainsTo(model, node).some(
      ({ steps, trigger }) => trigger !== 'none' || steps.some((step) => isFunction(step) && !iterationOf(step)),
    );
  // A list that is built up in a local variable starts afresh each time.
  const isLocal = (node: ts.Node, read: ts.Node): boolean => {
    const home = bindingOf(read) && enclosingFunction(bindingOf(read)!.declaration);
    return home !== undefined && contains(home, node) && (home === enclosingFunction(node) || listers.includes(home));
  };
  return ![...nodes].some(varies) && ![...changes].some(([{ node }, read]) => !isLocal(node, read) && isLate(node));
}

/** A callback of `filter`, `sort` and the like, whose arguments come from a list that is already followed. */
function isPureCallback(model: Model, fn: ts.Node): boolean {
  return (
    ts.isCallExpression(fn.parent) &&
    builtInRow(calledName(fn.parent))?.callbacks === 'now' &&
    isPureCall(model, fn.parent)
  );
}

function isPureCall(model: Model, call: Call): boolean {
  return /^(?:none|logs)$/.test(effectsOf(model).callAt(call).row?.outside ?? 'none');
}
