// All the session state of one server, as the rewrite needs it.
import { fieldIn } from '../../analysis/effects/trace-names.js';
import { DEEP, type Place } from '../../analysis/effects/trace.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { type Value, isExternal } from '../../analysis/flow/values.js';
import { freeBindings } from '../../analysis/syntax/scope.js';
import { type FunctionNode, findAll, isAccess, nameOf, propertyNamed } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf } from '../effects.js';
import type { Connection } from '../entries/entries.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { supportHooks } from '../servers/hooks.js';
import type { Handler, ServerSite } from '../servers/servers.js';
import type { Change } from './changes.js';
import type { Entry } from './keyed-entries.js';
import { type Routine, needsRoute, openingRoutine } from './lifecycle.js';
import { isOfSession, sessionCodeOf } from './session-code.js';
import { containerSites } from './stashes.js';
import { type Touch, touchesOf, touchesOfId } from './touches.js';

export type StashTouch = Touch & { place: Place };

export interface SessionState {
  touches: Map<Handler, Touch[]>;
  /** The functions that the handlers run, and those that the initialized hooks run. */
  reach: Set<FunctionNode>;
  hooked: Set<FunctionNode>;
  /** The variables, fields and objects that each client must have its own of, with the touches that show it. */
  stashes: Map<Place, StashTouch[]>;
  /** The touches that reach a stash under another name than the one by which it is changed. */
  aliases: StashTouch[];
  entries: Entry[];
  /** Those of the entries that each request files again, such as credentials. They need no handle. */
  passing: Entry[];
  /** The touches that need a handle. */
  lasting: Touch[];
  openings: Map<Connection, Routine>;
}

export function sessionStateOf(model: Model, server: ServerSite, connections: Connection[]): SessionState {
  const effects = effectsOf(model);
  const handlers = sessionCodeOf(model).handlers.filter(({ servers }) => servers.includes(server));
  const touches = new Map(handlers.map((handler) => [handler, touchesOf(model, handler)]));
  const reach = new Set(handlers.flatMap((handler) => [...effects.summaryOf(handler).functions]));
  const hooks = effects.summaryOf(supportHooks(model, /^on(?:Client|Handshake)/).flatMap(({ functions }) => functions));
  const all = [...touches.values()].flat();

  const isShared = ({ use }: Entry): boolean =>
    !containerSites(model, use.container).some(
      (site) => isOfSession(model, site) || effects.summaryOf([...reach]).scope.has(site),
    );
  const entries = [...all, ...touchesOfId(model, hooks)]
    .flatMap((touch) => (touch.kind === 'keyed' ? [touch.entry] : []))
    .filter(isShared);
  const sites = entries.flatMap(({ use }) => containerSites(model, use.container));
  const isStash = (container: ts.Node): boolean =>
    containerSites(model, container).some((site) => sites.includes(site));
  const openings = new Map(connections.map((each) => [each, openingRoutine(model, each, isStash)]));
  const isFilledPerRequest =
    [...openings].some(([connection, routine]) => needsRoute(routine, connection)) ||
    entries.some(({ use }) => hooks.scope.has(use.node));
  const passing = entries.filter((entry) => isFilledPerRequest && entry.isOfRequest);
  const lasting = all.filter((touch) => touch.kind !== 'keyed' || !passing.includes(touch.entry));
  return { touches, reach, hooked: hooks.functions, ...stashesIn(model, touches), entries, passing, lasting, openings };
}

function stashesIn(model: Model, touches: SessionState['touches']): Pick<SessionState, 'stashes' | 'aliases'> {
  const stashes = new Map<Place, StashTouch[]>();
  const aliases: StashTouch[] = [];
  const converted = new Map<Change, Place[]>();
  const placesOf = (change: Change): Place[] => getOrCreate(converted, change, () => placesToConvert(model, change));
  for (const [handler, own] of touches) {
    for (const touch of own.filter((each) => each.kind === 'changed' || each.kind === 'unique')) {
      // A parameter is another name for what its callers pass.
      const passed = effectsOf(model).summaryOf(handler).originOf(touch.place, [DEEP]).places;
      const changes = touch.kind === 'changed' ? touch.changes : [];
      if (changes.some(({ place }) => place !== touch.place && !passed.has(place))) aliases.push(touch);
      else {
        const places = touch.kind === 'changed' ? changes.flatMap(placesOf) : [touch.place];
        for (const place of new Set(places)) getOrCreate(stashes, place, () => []).push(touch);
      }
    }
  }
  return { stashes, aliases };
}

/** An object that holds the server or a request's credentials cannot outlive them, but its fields can. */
function placesToConvert(model: Model, { place, origin, node }: Change): Place[] {
  const initializer = initializerOf(place);
  const usesParameter =
    initializer && [...freeBindings(initializer)].some(({ declaration }) => ts.isParameter(declaration));
  if (!usesParameter && !holdsServer(model, place)) return [place];
  const [key] = origin.places.get(place)![0]!;
  const part = ts.isObjectLiteralExpression(initializer!) && key !== undefined && propertyNamed(initializer, key);
  if (
    part &&
    ts.isPropertyAssignment(part) &&
    /^(?:[[{]|new |\w*[pP]erClientObject\()/.test(part.initializer.getText())
  )
    return [part.initializer];
  const ofThis = [...findAll(node, isAccess), ...origin.through].filter(
    (each) =>
      isAccess(each) && each.expression.kind === ts.SyntaxKind.ThisKeyword && origin.through.has(each.expression),
  );
  const fields = ofThis.flatMap((each) => placesAt(model, each)).filter((field) => !ts.isFunctionLike(field));
  return fields.length > 0 ? fields.slice(0, 1) : [place];
}

export function holdsServer(model: Model, place: Place): boolean {
  const initializer = initializerOf(place);
  const isServer = (node: ts.Node): boolean => ts.isExpression(node) && isSdk(model.flow, node, ANY_SERVER);
  const isOwnServer = (value: Value): boolean => isExternal(value, 'sdk', ANY_SERVER);
  return (
    initializer !== undefined &&
    (findAll(initializer, isServer).length > 0 || model.flow.members(initializer, undefined).some(isOwnServer))
  );
}

export function initializerOf(place: Place): ts.Expression | undefined {
  if (isAccess(place)) return (place.parent as ts.BinaryExpression).right;
  return ts.isExpression(place) ? place : (place as ts.VariableDeclaration).initializer;
}

/** The variable or the fields that a name or a property may be. */
export function placesAt(model: Model, use: ts.Node): Place[] {
  if (!isAccess(use)) return declarationsOf(model, use);
  return model.flow
    .values(use.expression)
    .flatMap((owner) => (owner.kind === 'instance' && fieldIn(owner.node, nameOf(use))) || []);
}
