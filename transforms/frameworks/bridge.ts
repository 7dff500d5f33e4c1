// Puts the bridge in front of the servers that a framework connects.
import { Draft } from '../../src/edit/draft.js';
import { bridgesOf } from '../../src/model/entries/bridges.js';
import type { Model } from '../../src/model/model.js';
import type { Settings } from '../settings.js';
import { type Outcome, joinOutcomes } from '../transform.js';
import { agents } from './agents.js';
import { type Use, isReady, isReport } from './framework.js';
import { frameworksOf } from './known.js';
import { FRAMEWORK_ENTRY, STILL_2025 } from './rules.js';

export function bridgeFrameworks(model: Model, settings: Settings, folders: ReadonlySet<string>): Outcome {
  const uses = frameworksOf(model).filter(
    (use) => folders.has(use.home.folder) && use.framework.transports && !isReady(use),
  );
  return joinOutcomes(
    uses.map((use): Outcome => {
      const { framework, home, imports } = use;
      if (isBridged(use)) return { drafts: [], reports: [], bridged: [home.folder] };
      const decision = framework.bridge?.(use, settings) ?? FRAMEWORK_ENTRY.at(imports[0], 'noPlace', framework.name);
      if (isReport(decision)) return { drafts: [], reports: [decision] };
      const place = home.folder === '.' ? '' : `${home.folder}#`;
      const draft = new Draft(
        `entry:${place}${framework.name}`,
        `Serve 2026 clients through a bridge in front of ${framework.name}`,
      );
      decision(draft);
      const keeps2025 = settings.legacy === 'reject' && framework === agents;
      const reports = keeps2025 ? [STILL_2025.at(imports[0], 'noOption', framework.name)] : [];
      return { drafts: [draft], reports, bridged: [home.folder] };
    }),
  );
}

/** Whether each transport of the framework has a bridge in front of it. */
export function isBridged(use: Use): boolean {
  const { model, home, framework, imports } = use;
  if (imports.some((each) => each.getSourceFile().text.includes('mcp-stateless/bridge-agent'))) return true;
  const kinds = bridgesOf(model).flatMap(({ folder, kind }) =>
    folder === home.folder ? [kind === 'stdio' ? kind : 'http'] : [],
  );
  const transports = framework.transports?.(use) ?? [];
  return transports.length > 0 && transports.every((transport) => kinds.includes(transport));
}
