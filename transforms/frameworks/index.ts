// Moves each package's MCP framework to a form that runs on SDK 2. What it cannot move, sdk-v2 reports.
import { Draft } from '../../src/edit/draft.js';
import type { Model } from '../../src/model/model.js';
import type { Settings } from '../settings.js';
import type { Outcome } from '../transform.js';
import { isReady, isReport } from './framework.js';
import { frameworksOf } from './known.js';
import { FRAMEWORK, STILL_2025 } from './rules.js';

export function frameworks(model: Model, { legacy }: Settings): Outcome {
  const outcome: Outcome = { drafts: [], reports: [] };
  for (const use of frameworksOf(model)) {
    const { framework, home, imports } = use;
    if (isReady(use)) continue;
    const move = framework.move(use);
    if (isReport(move)) continue;
    const place = home.folder === '.' ? '' : `${home.folder}#`;
    const draft = new Draft(`frameworks:${place}${framework.name}`, move.title, ['sdk-v2']);
    move.edit(draft);
    draft.ifSkipped.push(FRAMEWORK.at(imports[0], 'notMoved', framework.name));
    outcome.drafts.push(draft);
    if (draft.opens && legacy === 'reject') outcome.reports.push(STILL_2025.at(imports[0], 'noOption', framework.name));
  }
  return outcome;
}
