// A server that the whole process holds, in a field, an export or a parameter, stays where it is.
// `perConnection` notes its set-up, and gives each connection a server of its own.
import type { Draft } from '../../src/edit/draft.js';
import { placesAt } from '../../src/model/state/closure-stashes.js';
import { declarationsOf } from '../../src/analysis/flow/declarations.js';
import { connectionsOf } from '../../src/model/entries/entries.js';
import { indexOf } from '../../src/analysis/flow/flow.js';
import { argumentsGivenFor } from '../../src/analysis/flow/link.js';
import type { Model } from '../../src/model/model.js';
import { fieldAt } from '../../src/analysis/effects/places.js';
import { isReached } from '../../src/analysis/effects/reach.js';
import { isRepeatable } from '../../src/model/servers/repeatable.js';
import { supportCallee } from '../../src/model/sdk.js';
import { type ServerSite, serversAt } from '../../src/model/servers/servers.js';
import { buildsFresh } from '../../src/model/servers/set-up.js';
import { isAccess, nameOf, outermost, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { waits } from './extract.js';
import { NotConverted } from './rules.js';

/** Wraps whatever makes the server that `holder` names. Returns the servers that are wrapped where they are built. */
export function shareServer(model: Model, draft: Draft, holder: ts.Node, isOverHttp: boolean): ServerSite[] {
  const servers = serversAt(model, holder);
  const found = makersOf(model, holder, 0);
  // On stdio, a factory that HTTP sessions call too was written to be run many times.
  const isFactory =
    !isOverHttp &&
    connectionsOf(model).some(
      ({ buildsServer, setUp }) => buildsServer && servers.some(({ site }) => isReached(setUp, site)),
    );
  const traced = found && (isFactory || isRepeatable(model, found)) ? found : undefined;
  const sitesOf = (server: ServerSite): ts.Node[] =>
    ts.isClassLike(server.site)
      ? model.callsNamed(/./).filter((call) => ts.isNewExpression(call) && serversAt(model, call).includes(server))
      : [server.site];
  const makers = traced ?? servers.flatMap(sitesOf);
  if (makers.length === 0) throw new NotConverted(holder, 'the place where the server is built could not be found');
  for (const maker of makers.filter(
    (each) => supportCallee(model.flow, outermost(each).parent.parent) !== 'perConnection',
  )) {
    if (waits([maker]))
      throw new NotConverted(maker, "the server's options are awaited", 'Await them into a variable first.');
    draft.wrap(maker, `${draft.support(maker, 'per-connection', 'perConnection')}(() => `, ')');
  }
  return servers.filter((server) => !traced || makers.includes(server.site));
}

/** The nearest calls that make the server whole, so that a factory with other callers is left alone. */
function makersOf(model: Model, expression: ts.Node, depth: number): ts.Node[] | undefined {
  const node = unwrap(expression);
  if (ts.isNewExpression(node) || (ts.isCallExpression(node) && !supportCallee(model.flow, node)))
    return buildsFresh(model, node) ? [node] : undefined;
  if (depth > 5) return undefined;
  const sources = ts.isIdentifier(node) ? sourcesOfName(model, node) : sourcesOfField(model, node);
  const makers = sources.map((source) => source && makersOf(model, source, depth + 1));
  return makers.length > 0 && makers.every((each) => each !== undefined) ? [...new Set(makers.flat())] : undefined;
}

/** Undefined stands for a value that cannot be told. */
function sourcesOfName(model: Model, name: ts.Identifier): (ts.Node | undefined)[] {
  return declarationsOf(model, name).flatMap((declaration): (ts.Node | undefined)[] => {
    if (ts.isVariableDeclaration(declaration))
      return [declaration.parent.flags & ts.NodeFlags.Const ? declaration.initializer : undefined];
    return ts.isParameter(declaration) ? argumentsGivenFor(model.flow, declaration) : [undefined];
  });
}

function sourcesOfField(model: Model, node: ts.Node): (ts.Node | undefined)[] {
  const field = isAccess(node) && node.expression.kind === ts.SyntaxKind.ThisKeyword ? fieldAt(node) : undefined;
  if (!field || ts.isClassLike(field)) return [];
  const owner = ts.findAncestor(field, ts.isClassLike);
  if (!owner || model.flow.subclassesOf(owner).length > 0) return [];
  const assigned = [...model.flow.files]
    .flatMap((file) => indexOf(file).assignments)
    .filter(({ left }) => isAccess(left) && nameOf(left) === nameOf(node) && placesAt(model, left).includes(field))
    .map(({ right }) => right);
  const first = ts.isParameter(field) ? argumentsGivenFor(model.flow, field) : [];
  const initial = ts.isPropertyDeclaration(field) && field.initializer ? [field.initializer] : [];
  return [...first, ...[...initial, ...assigned].filter((each) => !/^(?:null|undefined)$/.test(each.getText()))];
}
