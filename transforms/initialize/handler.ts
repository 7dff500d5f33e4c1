// A server's own `initialize` handler. What it returned becomes options, and what it remembered is read per request.
import { code, copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { trackRequests } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { freeBindings, scopeOf } from '../../src/analysis/syntax/scope.js';
import { sdkValues } from '../../src/model/sdk.js';
import type { Handler } from '../../src/model/servers/servers.js';
import {
  type FunctionNode,
  contains,
  enclosingStatement,
  findAll,
  isAccess,
  isFunction,
  nameOf,
  propertyNamed,
  receiverOf,
  unwrap,
  unwrapAwait,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { judgeOverHttp } from './hooks.js';
import { inlineRemembered } from './remembered.js';
import { NOT_CONVERTED } from './rules.js';

export function rewriteHandler(model: Model, draft: Draft, handler: Handler): Report[] {
  const { registration, callback, functions } = handler;
  const server = receiverOf(registration)!;
  const [fn, other] = functions;
  if (!fn || other) return [NOT_CONVERTED.at(registration, 'untracedHandler')];
  const results = model.flow.returned(fn);
  const isVersion = (node: ts.Node): boolean =>
    ts.isExpression(node) && sdkValues(model.flow, node, /^Request\.params\.protocolVersion$/).length > 0;
  const versionChecks = findAll(fn, ts.isIfStatement).filter(
    (check) => findAll(check.expression, isVersion).length > 0 && findAll(check, ts.isThrowStatement).length > 0,
  );
  if (versionChecks.length > 0)
    return versionChecks.map((check) => NOT_CONVERTED.at(check.expression, 'checksVersion'));
  const odd = results.filter((result) => !ts.isObjectLiteralExpression(unwrap(result)) && !delegates(result));
  if (odd.length > 0) return odd.map((result) => NOT_CONVERTED.at(result, 'computedResult'));

  const literal = results.length === 1 ? unwrap(results[0]!) : undefined;
  const isMoved =
    literal !== undefined &&
    (delegates(literal) || moveToOptions(draft, handler, fn, literal as ts.ObjectLiteralExpression));
  const statements = fn.body && ts.isBlock(fn.body) ? [...fn.body.statements] : [];
  const rest = statements.filter((statement) => !ts.isReturnStatement(statement));
  if (isMoved && isFunction(unwrap(callback)) && inlineRemembered(model, draft, fn, rest, server)) {
    if (rest.length > 0) trackRequests(model, draft, handler.servers);
    draft.remove(enclosingStatement(registration));
    return [];
  }

  draft.replaceRange(
    registration,
    registration.getStart(),
    callback.getStart(),
    `${draft.support(registration, 'client', 'onHandshake')}(${server.getText()}, `,
  );
  for (const result of results) {
    const object = unwrap(result);
    if (isMoved && result.parent === statements.at(-1) && !fn.type) draft.remove(result.parent);
    else if (delegates(object)) draft.replace(result, 'undefined');
    else if (!fn.type) dropVersion(draft, object as ts.ObjectLiteralExpression);
  }
  draft.notes.push("The initialize handler's own checks now also run for 2026 clients, before their requests.");
  const { repeated, reports } = judgeOverHttp(model, { node: registration, server, callback, functions });
  return [...reports, ...repeated.map((effect) => NOT_CONVERTED.at(effect, 'repeatsEffect'))];
}

/** `return server._oninitialize(request)`: the SDK's own answer. */
function delegates(result: ts.Node): boolean {
  const call = unwrapAwait(result);
  return (
    ts.isCallExpression(call) && findAll(call.expression, isAccess).some((access) => nameOf(access) === '_oninitialize')
  );
}

function dropVersion(draft: Draft, result: ts.ObjectLiteralExpression): void {
  draft.removeItems(result.properties, [propertyNamed(result, 'protocolVersion') ?? []].flat());
}

/** False, with nothing changed, unless the whole result can be written where the server is built. */
function moveToOptions(
  draft: Draft,
  { servers }: Handler,
  fn: FunctionNode,
  result: ts.ObjectLiteralExpression,
): boolean {
  const construction = servers.length === 1 ? servers[0]!.construction : undefined;
  const [identity, options] = construction?.arguments ?? [];
  const moved = result.properties.filter((property) => nameOf(property) !== 'protocolVersion');
  const isVisible = (property: ts.Node): boolean =>
    !/\b(?:this|await)\b/.test(property.getText().replace(/(['"`])(?:(?!\1)[^])*\1/g, '')) &&
    [...freeBindings(property)].every(
      ({ declaration }) =>
        !contains(fn, declaration) &&
        contains(scopeOf(declaration), construction!) &&
        declaration.end < construction!.pos &&
        !(ts.isVariableDeclaration(declaration) && !(declaration.parent.flags & ts.NodeFlags.Const)),
    );
  const isKnown = (property: ts.Node): boolean =>
    /^(?:capabilities|serverInfo|instructions)$/.test(nameOf(property) ?? '');
  if (
    !identity ||
    (options && !ts.isObjectLiteralExpression(options)) ||
    !moved.every((each) => isKnown(each) && isVisible(each))
  )
    return false;

  const given = options as ts.ObjectLiteralExpression | undefined;
  const isSame = (a: ts.Node, b: ts.Node): boolean =>
    a.getText().replace(/[\s,'"]/g, '') === b.getText().replace(/[\s,'"]/g, '');
  const added: string[] = [];
  for (const property of moved) {
    const [name, value] = [nameOf(property)!, valueOfProperty(property)];
    const existing =
      name === 'serverInfo'
        ? identity
        : given && propertyNamed(given, name) && valueOfProperty(propertyNamed(given, name)!);
    // The SDK refuses a handler whose capability is not declared, so those that are there already stay.
    if (name === 'capabilities' && existing && !isSame(existing, value))
      draft.wrap(existing, `{ ...`, `, ...${copyOf(value)} }`);
    else if (existing && !isSame(existing, value)) draft.replace(existing, copyOf(value));
    else if (!existing) added.push(copyOf(property));
  }
  if (given && added.length > 0) draft.append(given, added);
  else if (added.length > 0)
    draft.replaceRange(construction!, identity.end, identity.end, `, ${objectOf(construction!, added)}`);
  return true;
}

function objectOf(anchor: ts.Node, entries: string[]): string {
  return code(anchor)`
    {
      ${entries.map((entry) => `${entry},`)}
    }
  `;
}
