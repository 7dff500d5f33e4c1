// `sessions.set(id, { transport, cart })`. A handle gets such a record too, without the transport and the server.
import type { Report } from '../../src/edit/report.js';
import { closeHooks, connectionParts } from '../../src/model/state/lifecycle.js';
import type { Model } from '../../src/model/model.js';
import { directReachOf } from '../../src/analysis/effects/reach.js';
import type { SessionState } from '../../src/model/state/session-state.js';
import { isTransportTable } from '../../src/model/state/sessions.js';
import { contains, findAll, isAccess, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { notConverted } from './rules.js';

const APART = 'Move it to a container of its own, keyed by the session id.';

/** The blockers for the uses of tables whose records cannot do without their transport. */
export function recordBlockers(model: Model, { keyed, openings, reach }: SessionState): Report[] {
  const statements = [...openings.values()].flatMap((routine) => routine.statements);
  const parts = statements.flatMap((statement) => connectionParts(model, statement));
  const closers = directReachOf(
    model,
    [...openings.keys()].flatMap((connection) => closeHooks(model, connection)),
  );
  return keyed
    .filter(({ container }) => isTransportTable(model, container))
    .flatMap(({ node, container }) => {
      const records = model.flow.members(container, undefined);
      const isWrittenOut = records.every(
        (record) => record.kind === 'object' && statements.some((statement) => contains(statement, record.node)),
      );
      if (!isWrittenOut) return notConverted(node, "it is kept in one record with the session's transport", APART);
      const membersUsed = (code: Iterable<ts.Node>): ts.Node[] =>
        [...code]
          .flatMap((fn) => findAll(fn, (each) => isAccess(each) || ts.isBindingElement(each)))
          .filter((use) => {
            const owner = isAccess(use) ? use.expression : use.parent.parent;
            return model.flow.values(owner).some((value) => records.includes(value));
          });
      const isPart = (use: ts.Node): boolean => parts.some((part) => nameOf(part) === nameOf(use));
      return [
        ...membersUsed(reach)
          .filter(isPart)
          .map((use) => notConverted(use, 'a handler takes the transport or the server from its record', APART)),
        ...membersUsed(closers)
          .filter((use) => !isPart(use))
          .map((use) => notConverted(use, "it is cleaned up together with the session's transport", APART)),
      ];
    });
}
