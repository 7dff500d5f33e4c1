// The options of `serveModern` that concern the caller: who the user is, and whether their calls may share a server.
import { declaredBindings, isVisibleAt } from '../../src/analysis/syntax/scope.js';
import { enclosingFunction, findOwn } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Connection } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import { handlersOf } from '../../src/model/servers/servers.js';

/** With fewer, building a server costs less than the call itself. */
const MANY_TOOLS = 10;
const USER_VARIABLE = /^(?:user|currentUser|member|principal|claims|user_?[iI]d)$/;
const KEEPS_FOR_USERS = /\b(?:enable(?:Handles|Idempotency|Replay|Tasks)|holdAsks)\(/;

/** The entries for a call that goes at `at`. */
export function callerOptions(model: Model, draft: Draft, at: ts.Node, connection: Connection): string[] {
  const user = model.mentions(KEEPS_FOR_USERS) ? userVariableAt(at) : undefined;
  const reuse = isWorthReusing(model, connection) ? draft.support(at, 'reuse', 'reuse') : undefined;
  return Object.entries({ user, reuse }).flatMap(([key, name]) =>
    !name ? [] : key === name ? key : `${key}: ${name}`,
  );
}

/** A constant of the route that holds what its own check made of the credentials. What a body claims is no identity. */
function userVariableAt(at: ts.Node): string | undefined {
  const route = enclosingFunction(at);
  const statements = route ? findOwn(route, ts.isVariableStatement) : [];
  return statements
    .filter((each) => each.end <= at.pos && !/\b(?:body|json)\b/.test(each.getText()))
    .flatMap(declaredBindings)
    .find((binding) => USER_VARIABLE.test(binding.name) && isVisibleAt(binding, at))?.name;
}

/** Only a session's server was ever used for more than one request. */
export function isWorthReusing(model: Model, { hasSessions, buildsServer, servers }: Connection): boolean {
  if (!hasSessions || !buildsServer) return false;
  const tools = handlersOf(model).filter(
    (each) =>
      each.method === 'tools/call' && !each.isDispatcher && each.servers.some((server) => servers.includes(server)),
  );
  return tools.length >= MANY_TOOLS || tools.some(({ name }) => name === undefined);
}
