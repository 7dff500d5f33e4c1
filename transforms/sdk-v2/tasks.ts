// A task store that the `tasks` transform has left where it was.
import { decideTasks } from '../tasks/decide.js';
import { TASKS } from '../tasks/rules.js';
import type { Migration } from './migration.js';

/** The one cause is reported, in the place of each name that belongs to tasks. */
export function reportTasks({ model, home, reports }: Migration): void {
  const decision = decideTasks(model, home);
  if (!decision) return;
  const cause = 'rule' in decision ? decision : TASKS.at(decision.servers[0]!.store, 'notMoved');
  reports.splice(0, reports.length, ...reports.filter(({ rule }) => rule !== TASKS.id), cause);
}
