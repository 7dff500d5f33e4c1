// Clients cache the tool list, and models the prompt made from it, so its order should not change by chance.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { chainsTo, iterationOf } from '../../src/model/servers/chains.js';
import { gatesAround } from '../../src/model/notifications/gates.js';
import { influencesOn, resultsOf } from '../../src/model/notifications/influences.js';
import { listChangesOf } from '../../src/model/notifications/list-changes.js';
import type { Model } from '../../src/model/model.js';
import { handlersOf } from '../../src/model/servers/servers.js';
import { calledName, enclosingFunction, findOwn, isAwait } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isExternal } from '../../src/analysis/flow/values.js';

const RULE = defineRule({
  id: 'unstable-tool-order',
  severity: 'warning',
  summary: 'The order of the tools may change by chance.',
  page: 'server/tools',
  reasons: {
    dependsOn: (cause: string) => ({
      message: `The order of the tools depends on ${cause}, which defeats the caches of clients and models.`,
      fix: 'Collect the tools first, and sort them by name.',
    }),
  },
});

export function unstableToolOrder(model: Model): Report[] {
  if (!model.mentions(/\.(?:map|forEach)\(\s*async|Math\.random|glob['"]|globby|\bselect\b[^;]*?\bfrom\b/i)) return [];
  const registrations = listChangesOf(model).filter(({ list, isRegistration }) => list === 'tools' && isRegistration);
  const listers = handlersOf(model).filter(({ method }) => method === 'tools/list');
  const steps = registrations.map(({ call }) => chainsTo(model, call).flatMap((chain) => chain.steps));
  return [
    ...steps.flatMap((each) => {
      const loops = each.flatMap(gatesAround).flatMap((gate) => (gate.kind === 'loop' ? [gate.test] : []));
      return each.some(races) ? [report(each[0]!, RACE)] : inList(model, loops);
    }),
    ...listers.flatMap(({ functions }) =>
      inList(
        model,
        functions.flatMap((fn) => resultsOf(model, fn)),
      ),
    ),
  ];
}

const RACE = 'which of several concurrent tasks finishes first';

function inList(model: Model, roots: ts.Node[]): Report[] {
  const { nodes, changes } = influencesOn(model, roots);
  const calls = [...nodes].filter(ts.isCallExpression);
  const sorts = calls.filter((call) => /^(?:sort|toSorted)$/.test(calledName(call) ?? ''));
  const shuffle = sorts.find((call) => call.getText().includes('Math.random'));
  if (shuffle) return [report(shuffle, 'a random number')];
  if (sorts.length > 0) return [];
  return [
    ...[...changes.keys()]
      .filter(({ node, kind }) => kind !== 'assigns' && races(node))
      .map(({ node }) => report(node, RACE)),
    ...calls.filter((call) => isGlob(model, call)).map((call) => report(call, 'the order in which a glob finds files')),
    ...calls.filter(isUnorderedQuery).map((call) => report(call, 'a query without ORDER BY')),
  ];
}

/** Whether code comes after an `await` in a callback that runs for all items at once. */
function races(node: ts.Node): boolean {
  const fn = enclosingFunction(node);
  return (
    fn !== undefined &&
    iterationOf(fn) !== undefined &&
    findOwn(fn, isAwait).some((each) => each.end <= node.end && !(each.pos <= node.pos && each.end >= node.end))
  );
}

function isGlob(model: Model, call: ts.CallExpression): boolean {
  const values = model.flow.values(call.expression);
  return ['glob', 'fast-glob', 'globby', 'tinyglobby'].some((name) =>
    values.some((value) => isExternal(value, name, /^[\w.]*$/)),
  );
}

function isUnorderedQuery(call: ts.CallExpression): boolean {
  const text = call.getText();
  return (
    /\(\s*['"`]\s*select\b[^]*\bfrom\b/i.test(text) &&
    !/\border by\b/i.test(text) &&
    !/^(?:map|filter)$/.test(calledName(call) ?? '')
  );
}

function report(node: ts.Node, cause: string): Report {
  return RULE.at(node, 'dependsOn', cause);
}
