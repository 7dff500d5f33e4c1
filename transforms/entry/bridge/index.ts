// Puts a bridge in front of each entry point of the packages whose rewrite is not proven. No route is edited.
import { pathOf } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { code } from '../../../src/edit/code.js';
import { Draft } from '../../../src/edit/draft.js';
import { bridgesOf } from '../../../src/model/entries/bridges.js';
import type { Model } from '../../../src/model/model.js';
import type { Settings } from '../../settings.js';
import { taskOptions } from '../../tasks/bridged.js';
import { NOTHING, type Outcome, joinOutcomes } from '../../transform.js';
import { handRolledSites } from './hand-rolled.js';
import { overHttp } from './http.js';
import { addOptions, placeStdioBridge, statementAround } from './place.js';
import { NO_PLACE } from './rules.js';
import { type Site, transportsIn } from './sites.js';

export function bridgeEntries(
  model: Model,
  settings: Settings,
  folders: ReadonlySet<string>,
  blocked: ReadonlySet<string>,
): Outcome {
  return joinOutcomes(
    [...folders].map((folder) => {
      const sites = [...transportsIn(model, folder), ...handRolledSites(model, folder)];
      const routes = sites.filter(({ kind }) => kind !== 'stdio');
      const { drafts, reports } = joinOutcomes([
        ...sites.filter(({ kind }) => kind === 'stdio').map((site, index) => overStdio(model, site, index)),
        routes.length > 0 ? overHttp(model, settings, folder, routes, blocked.has(folder)) : NOTHING,
      ]);
      const isBridged = drafts.length > 0 || bridgesOf(model).some((each) => each.folder === folder);
      return { drafts, reports, bridged: isBridged ? [folder] : [] };
    }),
  );
}

function overStdio(model: Model, { node }: Site, index: number): Outcome {
  const statement = statementAround(node);
  const isAbove = ({ call }: { call: ts.Node }): boolean => {
    const { parent } = statementAround(call);
    return (
      pathOf(call) === pathOf(node) &&
      call.pos < node.pos &&
      ts.findAncestor(statement, (each) => each === parent) !== undefined
    );
  };
  if (bridgesOf(model).some((each) => each.kind === 'stdio' && isAbove(each))) return NOTHING;
  if (hasOwnStreams(node)) return { drafts: [], reports: [NO_PLACE.at(node, 'ownStreams')] };
  const draft = new Draft(
    `entry:${pathOf(node)}#bridge-stdio${index > 0 ? `-${index + 1}` : ''}`,
    'Serve 2026 clients on stdio, through a bridge',
  );
  placeStdioBridge(draft, node, taskOptions(model, draft, node));
  return { drafts: [draft], reports: [] };
}

/** A stream that only stands for stdout, as a guard against stray output makes, still ends there. */
function hasOwnStreams(node: ts.Node): boolean {
  const [input] = ts.isNewExpression(node) ? (node.arguments ?? []) : [];
  const opensDescriptor = input && /\bfd: 1\b|writeSync\(1\b/.test(node.getSourceFile().text);
  return (
    Boolean(opensDescriptor) ||
    (input !== undefined && !/^(?:undefined|void 0|(?:process\.)?stdin)$/.test(input.getText()))
  );
}

/** The session code stays, since the bridge runs it. No client can reach it any more. */
export function retireBehindBridges(model: Model, { legacy }: Settings, folders: ReadonlySet<string>): Outcome {
  const open = bridgesOf(model).filter(({ folder, refuses2025 }) => folders.has(folder) && !refuses2025);
  const drafts = (legacy === 'reject' ? [...new Set(open.map(({ folder }) => folder))] : []).map((folder) => {
    const own = open.filter((each) => each.folder === folder);
    const draft = new Draft(`retire-2025:${pathOf(own[0]!.call)}#bridge`, 'Refuse 2025 clients', ['entry']);
    for (const bridge of own) addOptions(draft, bridge, [code(bridge.call)`legacy: 'reject'`]);
    return draft;
  });
  return { drafts: drafts.filter(({ edits }) => edits.size > 0), reports: [] };
}
