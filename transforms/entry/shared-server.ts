// A server that the whole process holds, in a field, an export or a parameter, stays where it is.
// `perConnection` notes its set-up, and gives each connection a server of its own.
import type { Draft } from '../../src/edit/draft.js';
import { declarationsOf } from '../../src/model/declarations.js';
import { argumentsOf, parametersOf } from '../../src/model/link.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import { type ServerSite, serversAt } from '../../src/model/servers.js';
import { buildsFresh } from '../../src/model/set-up.js';
import { type FunctionNode, outermost, unwrap } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { waits } from './extract.js';
import { NotConverted } from './rules.js';

/** Wraps whatever makes the server that `holder` names. Returns the servers that are wrapped where they are built. */
export function shareServer(model: Model, draft: Draft, holder: ts.Node): ServerSite[] {
  const servers = serversAt(model, holder);
  const traced = makersOf(model, holder, 0);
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
  if (!ts.isIdentifier(node) || depth > 5) return undefined;
  const sources = declarationsOf(model, node).flatMap((declaration): (ts.Node | undefined)[] => {
    if (ts.isVariableDeclaration(declaration))
      return [declaration.parent.flags & ts.NodeFlags.Const ? declaration.initializer : undefined];
    if (!ts.isParameter(declaration)) return [undefined];
    const fn = declaration.parent as FunctionNode;
    return model.flow.callersOf(fn).map((call) => argumentsOf(call)[parametersOf(fn).indexOf(declaration)]);
  });
  const makers = sources.map((source) => source && makersOf(model, source, depth + 1));
  return makers.length > 0 && makers.every((each) => each !== undefined) ? makers.flat() : undefined;
}
