// A session's entry in a container that all sessions share: who fills it, and whether it holds more than credentials.
import { ownerOf } from '../../analysis/effects/scope.js';
import type { Summary } from '../../analysis/effects/summary.js';
import { DEEP, type Origin, isLost } from '../../analysis/effects/trace.js';
import { sinksOf } from '../../analysis/effects/uses.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { isAsyncStorage } from '../../analysis/flow/values.js';
import { assignmentsTo, bindingOf } from '../../analysis/syntax/scope.js';
import { findOwn, isAccess, nameOf, receiverOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { type PossibleChange, changesThrough, laterCodeOf } from './possible-changes.js';
import { isOfSession, isRunOnce, scopeWith, sessionCodeOf } from './session-code.js';
import { isSessionId, isTransport } from './sessions.js';
import { type KeyedUse, containerSites, keyedAt } from './stashes.js';
import { uniqueIn } from './unique.js';

export interface Entry {
  use: KeyedUse;
  /** What handlers do to such entries. */
  changes: PossibleChange[];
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
  const changes = changesOfEntries(model, read, isSame);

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
function changesOfEntries(model: Model, read: ts.Node, isOnTheWay: (node: ts.Node) => boolean): PossibleChange[] {
  const effects = effectsOf(model);
  const isCleanUp = (node: ts.Node): boolean =>
    effects.mutationAt(node)?.kind === 'removes' &&
    !sessionCodeOf(model).handlers.some((each) => effects.summaryOf(each).scope.has(node));
  const { container } = keyedAt(model, read) ?? {};
  const name = container && (nameOf(container) ?? container.getText());
  const key = (container && containerSites(model, container)[0]) ?? read;
  return getOrCreate(
    model.memo(changesOfEntries, () => new Map<ts.Node, PossibleChange[]>()),
    key,
    () => {
      const others = [...laterCodeOf(model).scope.parts]
        .filter((part) => name !== undefined && part.getText().includes(name))
        .flatMap((part) =>
          findOwn(
            part,
            (node) =>
              (ts.isIdentifier(node) || isAccess(node)) &&
              (nameOf(node) ?? node.getText()) === name &&
              isOnTheWay(node),
          ),
        );
      const lookUps = others
        .map(({ parent }) => (ts.isPropertyAccessExpression(parent) ? parent.parent : parent))
        .filter((node) => keyedAt(model, node));
      return changesThrough(model, [read, ...others, ...lookUps]).filter(
        ({ node, origin }) => (isLost(origin) || [...origin.through].some(isOnTheWay)) && !isCleanUp(node),
      );
    },
  );
}

/** The entries that a route looks up and leaves where handlers find them: in async storage, or in a shared variable. */
export function handedOver(model: Model, code: Summary): [read: ts.Node, Entry][] {
  const { flow } = model;
  const effects = effectsOf(model);
  const stored = model
    .callsNamed(/^getStore$/)
    .filter((call) => code.scope.has(call))
    .flatMap((read) => {
      const storages = flow.values(receiverOf(read) ?? read).filter(isAsyncStorage);
      const runs = model
        .callsNamed(/^(?:run|enterWith)$/)
        .filter((call) => flow.values(receiverOf(call) ?? call).some((each) => storages.includes(each)));
      return runs.flatMap(({ arguments: [value] = [] }): [ts.Node, ts.Node][] => (value ? [[read, value]] : []));
    });
  const assigned = [...code.scope.parts].flatMap((part) => sharedVariablesIn(model, part));
  return [...stored, ...assigned]
    .filter(
      ([, value]) =>
        !code.scope.has(value) && !isRunOnce(model, value) && !laterCodeOf(model).scope.parts.has(ownerOf(value)),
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

/** Each use of a shared variable that is set again somewhere, with each value that it is set to. */
function sharedVariablesIn(model: Model, part: ts.Node): [ts.Node, ts.Node][] {
  return getOrCreate(
    model.memo(sharedVariablesIn, () => new Map<ts.Node, [ts.Node, ts.Node][]>()),
    part,
    () =>
      effectsOf(model)
        .bodyOf(part)
        .names.flatMap((name) => {
          const own = bindingOf(name)?.declaration;
          return (own && ownerOf(own) !== part ? declarationsOf(model, name) : [])
            .filter(ts.isVariableDeclaration)
            .filter(
              (place) =>
                ts.isIdentifier(place.name) && !(place.parent.flags & ts.NodeFlags.Const) && !isOfSession(model, place),
            )
            .flatMap((place) => assignmentsTo(bindingOf(place.name)!))
            .map(({ right }): [ts.Node, ts.Node] => [name, right]);
        }),
  );
}
