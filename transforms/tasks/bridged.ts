// What a bridge needs to offer the tasks of the server behind it.
import type { ts } from '../../src/analysis/syntax/typescript.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Model } from '../../src/model/model.js';

/** Entries for the options of a bridge that goes at `anchor`. */
export function taskOptions(model: Model, draft: Draft, anchor: ts.Node): string[] {
  const hasTasks = model.hasCode(/\b(?:taskStore|taskSupport|registerToolTask|GetTaskRequestSchema)\b/);
  return hasTasks ? [`use: [${draft.support(anchor, 'bridge-tasks', 'bridgeTasks')}]`] : [];
}
