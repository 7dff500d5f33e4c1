// The verdict: an audit of the entry points that the result has, each known by what its calls are bound to.
import { servedByFrameworks } from '../../transforms/frameworks/served.js';
import { pathOf } from '../analysis/syntax/syntax.js';
import type { ts } from '../analysis/syntax/typescript.js';
import { importsOf } from '../edit/imports.js';
import { RULES } from '../edit/rule.js';
import { bridgesOf } from '../model/entries/bridges.js';
import { entryPointsOf } from '../model/entries/entry-points.js';
import { isStdio } from '../model/hand-rolled/entries.js';
import { bareEntries, endpointsOf, introductions } from '../model/hand-rolled/servers.js';
import type { Model } from '../model/model.js';
import { BRIDGED_ENTRY } from './bridging.js';
import type { Finding, Plan } from './types.js';

type Verdict = Pick<Plan, 'serves' | 'transports'>;

export function audit(model: Model, findings: Finding[]): Verdict & Pick<Plan, 'oneProcess'> {
  const verdicts = [
    servedByHand(model),
    ...entryPointsOf(model).map(({ eras, transport }): Verdict => ({
      serves: eras,
      transports: [transport === 'stdio' ? 'stdio' : 'http'],
    })),
    ...servedByFrameworks(model).map(({ is2026, transports }): Verdict => ({
      serves: is2026 ? ['2025-11-25', '2026-07-28'] : ['2025-11-25'],
      transports,
    })),
  ];
  const serves = [...new Set(verdicts.flatMap((each) => each.serves))].sort();
  return {
    serves,
    transports: [...new Set(verdicts.flatMap(({ transports }) => transports))].sort().reverse(),
    oneProcess: serves.includes('2026-07-28') ? oneProcessCauses(model, findings) : [],
  };
}

function oneProcessCauses({ files }: Model, findings: Finding[]): string[] {
  const rules = findings
    .map(({ rule }) => rule)
    .filter((rule) => rule === BRIDGED_ENTRY || RULES.get(rule)?.needsOneProcess);
  const usesMemory = files
    .filter(({ text }) => text.includes('memory-store'))
    .some((file) => importsOf(file).some(({ from }) => from === 'support:memory-store'));
  const keepsTasks = files.some(({ text }) => text.includes('enableTasks(') && !text.includes('redisTasks('));
  return [...new Set(rules), ...(usesMemory || keepsTasks ? ['memory-store'] : [])].sort();
}

function servedByHand(model: Model): Verdict {
  const endpoints = endpointsOf(model);
  const refuses2025 = (call: ts.CallExpression | undefined): boolean =>
    call?.arguments[1] !== undefined &&
    model.flow
      .members(call.arguments[1], 'legacy')
      .some((mode) => mode.kind === 'string' && mode.node.text === 'reject');
  const openings = endpoints.map(({ installed }) => installed.get('serve2026'));
  const isBridged = ({ node }: { node: ts.Node }): boolean =>
    bridgesOf(model).some(({ folder }) => folder === model.tree.packageOf(pathOf(node)).folder);
  const bare = introductions(model)
    .filter((branch) => !isBridged(branch))
    .filter((branch) => !endpoints.some(({ branches }) => branches.includes(branch)));
  const is2025 = bare.length > 0 || openings.some((call) => !refuses2025(call));
  const speaksItself = bareEntries(model).some(({ branches }) =>
    branches.some(({ name }) => name === 'server/discover'),
  );
  const is2026 = openings.some(Boolean) || (speaksItself && model.hasCode(/\bresultType\b/));
  return {
    serves: [...(is2025 ? ['2025-11-25' as const] : []), ...(is2026 ? ['2026-07-28' as const] : [])],
    transports: [...endpoints, ...bareEntries(model)].map(({ wrapper }) => (isStdio(wrapper) ? 'stdio' : 'http')),
  };
}
