// A session's entry in a container that all sessions share: who fills it, and whether it holds more than credentials.
import { ownerOf } from '../../analysis/effects/scope.js';
import type { Summary } from '../../analysis/effects/summary.js';
import { DEEP, type Origin } from '../../analysis/effects/trace.js';
import { sinksOf } from '../../analysis/effects/uses.js';
import { isAsyncStorage } from '../../analysis/flow/values.js';
import { assignmentsTo, bindingOf } from '../../analysis/syntax/scope.js';
import { calledName, isAccess, nameOf, receiverOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { type Change, changesOf } from './changes.js';
import { isOfSession, isRunOnce, scopeWith, sessionCodeOf } from './session-code.js';
import { isSessionId, isTransport } from './sessions.js';
import { type KeyedUse, containerSites, keyedAt } from './stashes.js';
import { uniqueIn } from './unique.js';

export interface Entry {
  use: KeyedUse;
  /** What handlers do to such entries. */
  changes: Omit<Change, 'place'>[];
  /** The assignments and calls that put an entry into the container. */
  fills: ts.Node[];
  /** Whether any request of the same caller would file the same again. */
  isOfRequest: boolean;
}

/** `read` is how the handler comes by the entry, if not by the look-up itself. */
export function entryAt(model: Model, use: KeyedUse, code: Summary, read = use.node): Entry {
  const effects = effectsOf(model);
  const { container } = use;
  const sites = containerSites(model, container);
  const isSame = (node: ts.Node): boolean =>
    node === container ||
    node === read ||
    ((ts.isIdentifier(node) || isAccess(node)) && containerSites(model, node).some((site) => sites.includes(site)));
  const changes = changesThrough(model, sites.length > 0 && read === use.node ? sites[0]! : read, isSame);

  const scope = scopeWith(model, sessionCodeOf(model).whole.scope.parts, [nameOf(container) ?? container.getText()]);
  const stores = model.flow.values(container).flatMap((value) => scope.storesInto(value));
  const paths = read === use.node ? sinksOf(effects, read, code.scope).map(({ path }) => path) : [[]];
  const differs = (sources: Origin): boolean =>
    uniqueIn(model, sources) !== undefined ||
    [...sources.through].some((node) => keyedAt(model, node) && isSame(keyedAt(model, node)!.container)) ||
    [...sources.stores].some((store) => effects.mutationAt(store)?.kind === 'appends');
  const isOfRequest =
    changes.length === 0 &&
    stores.length > 0 &&
    !stores.some(({ value }) =>
      paths.some((path) =>
        differs(effects.sourcesOf(value, scope, [...path, DEEP], (node) => isSessionId(model, node))),
      ),
    );
  return { use, changes, fills: stores.map(({ node }) => node), isOfRequest };
}

/** A listener that removes an entry when its session closes changes nothing that a client could see. */
function changesThrough(model: Model, key: ts.Node, isOnTheWay: (node: ts.Node) => boolean): Entry['changes'] {
  const effects = effectsOf(model);
  const isCleanUp = (node: ts.Node): boolean =>
    effects.mutationAt(node)?.kind === 'removes' && !sessionCodeOf(model).handlers.some((each) => effects.summaryOf(each).scope.has(node));
  return getOrCreate(model.memo(changesThrough, () => new Map<ts.Node, Entry['changes']>()), key, () =>
    changesOf(model).possible.filter(({ node, origin }) => origin.places.size > 0 && [...origin.through].some(isOnTheWay) && !isCleanUp(node)),
  );
}

/** The entries that a route looks up and leaves where handlers find them: in async storage, or in a shared variable. */
export function handedOver(model: Model, code: Summary): [read: ts.Node, Entry][] {
  const { flow } = model;
  const effects = effectsOf(model);
  const stored = code.calls
    .map(({ node }) => node)
    .filter(ts.isCallExpression)
    .filter((call) => calledName(call) === 'getStore')
    .flatMap((read) => {
      const storages = flow.values(receiverOf(read) ?? read).filter(isAsyncStorage);
      const runs = model
        .callsNamed(/^(?:run|enterWith)$/)
        .filter((call) => flow.values(receiverOf(call) ?? call).some((each) => storages.includes(each)));
      return runs.flatMap(({ arguments: [value] = [] }): [ts.Node, ts.Node][] => (value ? [[read, value]] : []));
    });
  const assigned = code.reads.flatMap(({ name, place }) => {
    const binding = ts.isVariableDeclaration(place) && !isOfSession(model, place) ? bindingOf(place.name) : undefined;
    return (binding ? assignmentsTo(binding) : []).map(({ right }): [ts.Node, ts.Node] => [name, right]);
  });
  return [...stored, ...assigned]
    .filter(
      ([, value]) =>
        !code.scope.has(value) && !isRunOnce(model, value) && !changesOf(model).later.scope.parts.has(ownerOf(value)),
    )
    .flatMap(([read, value]) => {
      const paths = new Set(sinksOf(effects, read, code.scope).map(({ path }) => path));
      const nodes = [...paths].flatMap((path) => [
        ...effects.sourcesOf(value, sessionCodeOf(model).scope, [...path, DEEP]).through,
      ]);
      return [...new Set(nodes)]
        .flatMap((node) => (isTransport(model, node) ? [] : (keyedAt(model, node) ?? [])))
        .filter(({ key }) =>
          [...effects.sourcesOf(key, sessionCodeOf(model).scope).through].some((node) => isSessionId(model, node)),
        )
        .map((use): [ts.Node, Entry] => [read, entryAt(model, use, code, read)]);
    });
}
