// Session state that the rewrite cannot show it keeps. Each finding here gets the package bridged.
import { ownerOf } from '../../src/analysis/effects/scope.js';
import { contains, findAll, isAccess, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { effectsOf } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { closeHooks, connectionParts } from '../../src/model/state/lifecycle.js';
import { limitsOnSessions } from '../../src/model/state/session-limits.js';
import type { SessionState } from '../../src/model/state/session-state.js';
import { isSessionId, isTransportTable, usesTransports } from '../../src/model/state/sessions.js';
import { isRunOnce } from '../../src/model/state/session-code.js';
import { containerSites, isKeyedByClient } from '../../src/model/state/stashes.js';
import { isTool } from './outside-tools.js';
import { NOT_CONVERTED } from './rules.js';

export function unproven(model: Model, state: SessionState, isMigrated: boolean): Report[] {
  const { touches, lasting, aliases } = state;
  const entries = state.entries.filter(
    ({ use }) => !containerSites(model, use.container).some((site) => isKeyedByClient(model, site)),
  );
  const ofOthers = [...touches]
    .filter(([handler]) => !isTool(handler))
    .flatMap(([{ method }, own]) =>
      own
        .filter((touch) => lasting.includes(touch))
        .slice(0, 1)
        .map(({ node }) => NOT_CONVERTED.at(node, 'notTool', method)),
    );
  const hidden = lasting.flatMap((touch) => {
    if (touch.kind === 'handed-over') return [NOT_CONVERTED.at(touch.entry.use.node, 'handedOver')];
    return touch.kind === 'unknown' ? [NOT_CONVERTED.at(touch.node, 'unseen')] : [];
  });
  return [
    ...ofOthers,
    ...hidden,
    ...aliases.map(({ node }) => NOT_CONVERTED.at(node, 'alias')),
    ...(lasting.length > 0 && !isMigrated
      ? limitsOnSessions(model).map(({ node, kind }) => NOT_CONVERTED.at(node, kind))
      : []),
    ...ofStashes(model, state),
    ...ofEntries(model, { ...state, entries }),
    ...ofRecords(model, { ...state, entries }),
  ];
}

function ofStashes(model: Model, { stashes, hooked, reach }: SessionState): Report[] {
  const hooks = effectsOf(model).summaryOf([...hooked]);
  const resets = hooks.writes.filter(({ node, place }) => stashes.has(place) && !reach.has(ownerOf(node) as never));
  const causes = [...stashes].flatMap(([place, touches]) =>
    touches.flatMap((touch) => (touch.kind === 'unique' ? [{ place, cause: touch.cause }] : [])),
  );
  return [
    ...resets.map(({ node }) => NOT_CONVERTED.at(node, 'resetByHook')),
    ...causes.flatMap(({ place, cause }) => {
      if (isSessionId(model, cause)) return [NOT_CONVERTED.at(place, 'fromId')];
      const isShared = causes.some((other) => other.cause === cause && other.place !== place);
      return isShared && !contains(place, cause) ? [NOT_CONVERTED.at(place, 'sameSource')] : [];
    }),
  ];
}

/** Each entry must be filed by a handler, by a hook, or by what runs when a session opens. */
function ofEntries(model: Model, { entries, openings, reach, hooked }: SessionState): Report[] {
  const statements = [...openings.values()].flatMap((routine) => routine.statements);
  const { scope } = effectsOf(model).summaryOf([...statements, ...reach, ...hooked]);
  const filed = entries
    .flatMap(({ fills, use }) => (use.byObject ? [] : fills))
    .filter((fill) => !scope.has(fill) && !isRunOnce(model, fill));
  const fromTransports = statements.filter((statement) => {
    const parts: ts.Node[] = connectionParts(model, statement);
    const isTable = (node: ts.Node): boolean => parts.length > 0 && isTransportTable(model, node);
    return usesTransports(
      model,
      statement,
      (node) => isSessionId(model, node) || parts.includes(node) || isTable(node),
    );
  });
  return [
    ...filed.map((node) => NOT_CONVERTED.at(node, 'filedByRoute')),
    ...fromTransports.map((node) => NOT_CONVERTED.at(node, 'fromTransport')),
  ];
}

/** `sessions.set(id, { transport, cart })`. A handle gets such a record too, without the transport and the server. */
function ofRecords(model: Model, { entries, openings, reach }: SessionState): Report[] {
  const statements = [...openings.values()].flatMap((routine) => routine.statements);
  const parts = statements.flatMap((statement) => connectionParts(model, statement));
  const closers = effectsOf(model).summaryOf(
    [...openings.keys()].flatMap((connection) => closeHooks(model, connection)),
    'now',
  );
  return entries
    .filter(({ use }) => isTransportTable(model, use.container))
    .flatMap(({ use: { node, container } }) => {
      const records = model.flow.members(container, undefined);
      const isWrittenOut = records.every(
        (record) => record.kind === 'object' && statements.some((statement) => contains(statement, record.node)),
      );
      if (!isWrittenOut) return NOT_CONVERTED.at(node, 'inRecord');
      const membersUsed = (code: Iterable<ts.Node>): ts.Node[] =>
        [...code]
          .flatMap((fn) => findAll(fn, (each) => isAccess(each) || ts.isBindingElement(each)))
          .filter((use) =>
            model.flow
              .values(isAccess(use) ? use.expression : use.parent.parent)
              .some((value) => records.includes(value)),
          );
      const isPart = (use: ts.Node): boolean => parts.some((part) => nameOf(part) === nameOf(use));
      return [
        ...membersUsed(reach)
          .filter(isPart)
          .map((use) => NOT_CONVERTED.at(use, 'takesTransport')),
        ...membersUsed(closers.functions)
          .filter((use) => !isPart(use))
          .map((use) => NOT_CONVERTED.at(use, 'cleanedUpWithTransport')),
      ];
    });
}
