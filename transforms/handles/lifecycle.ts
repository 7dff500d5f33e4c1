// What ran when a session opened or closed also runs when a handle is made or expires.
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { routineCallback } from '../../src/edit/routine.js';
import type { Connection } from '../../src/model/entries/entries.js';
import { type Routine, closingRoutine, needsRoute } from '../../src/model/state/lifecycle.js';
import type { Model } from '../../src/model/model.js';
import { freeName } from '../../src/analysis/syntax/scope.js';
import { contains, enclosingStatement } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

/** A routine that needs the route's own variables is left to `entry`, which writes the route's 2026 branch. */
export function copyLifecycle(model: Model, draft: Draft, openings: ReadonlyMap<Connection, Routine>): void {
  const connections = [...openings.keys()].sort((a, b) => a.kind.localeCompare(b.kind));
  const hooks = {
    onHandleCreated: (connection: Connection): Routine => openings.get(connection)!,
    onHandleExpired: (connection: Connection): Routine => closingRoutine(model, connection),
  };
  for (const [name, routineOf] of Object.entries(hooks)) {
    const connection = connections.find((each) => routineOf(each).statements.length > 0);
    const routine = connection && routineOf(connection);
    if (!routine || needsRoute(routine, connection)) continue;
    const first = routine.statements[0]!;
    const callback = routineCallback(model, routine, freeName(first.getSourceFile(), 'handle'));
    draft.addBefore(
      placeFor(first, routine, connection),
      `${code(first)`${draft.support(first, 'handles', name)}(${callback});`}\n`,
    );
  }
}

/** Before the route, in the nearest scope that runs once. */
function placeFor(statement: ts.Node, { locals }: Routine, { setUp }: Connection): ts.Node {
  const [route] = [...setUp].filter((fn) => contains(fn, statement)).sort((a, b) => a.pos - b.pos);
  return route && locals.length > 0
    ? enclosingStatement(route)
    : ts.findAncestor(statement, (node) => ts.isSourceFile(node.parent))!;
}
