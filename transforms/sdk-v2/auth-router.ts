// SDK 2's router advertises that redirects carry `iss`, and adds it only to those that `authorize()` makes itself.
// A client that believes it then refuses the redirect of a consent page. So nothing is advertised, as before.
import { calledName, nameOf, propertyNamed, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { type Value, isExternal } from '../../src/analysis/flow/values.js';
import { code } from '../../src/edit/code.js';
import { isSdk } from '../../src/model/sdk.js';
import type { Migration } from './migration.js';
import { UNTRACED } from './rules.js';

const SWITCH = 'authorizationResponseIssParameterSupported';

export function keepIssuerUnadvertised(migration: Migration, call: ts.CallExpression): void {
  const { flow, draft, model, home } = migration;
  const [options] = call.arguments;
  if (!options || !calledName(call) || !isSdk(flow, call.expression, /^(?:mcpAuthRouter|createOAuthMetadata)$/)) return;
  // The proxy's own class has the switch off.
  const isProxy = (value: Value): boolean => isExternal(value, 'sdk', /^ProxyOAuthServerProvider\(\)$/);
  const found = flow.members(options, 'provider');
  const isOwn = (value: Value): boolean =>
    (value.kind === 'object' || value.kind === 'instance') &&
    model.tree.packageOf(value.node.getSourceFile().fileName).folder === home.folder;
  if (found.length > 0 && found.every((value) => isProxy(value) || isOwn(value))) {
    for (const value of found) {
      if (value.kind === 'object' && !propertyNamed(value.node, SWITCH)) draft.append(value.node, [`${SWITCH}: false`]);
      if (value.kind === 'instance' && !isSdk(flow, value.node.heritageClauses?.[0]?.types[0]?.expression, /^Proxy/))
        addField(migration, value.node);
    }
    return;
  }
  const literal = unwrap(options);
  const property = ts.isObjectLiteralExpression(literal) ? propertyNamed(literal, 'provider') : undefined;
  if (property) draft.wrap(valueOfProperty(property), 'Object.assign(', `, { ${SWITCH}: false })`);
  else migration.report(options, UNTRACED, 'authProvider');
}

function addField({ draft }: Migration, { members }: ts.ClassLikeDeclaration): void {
  const [first] = members;
  if (!first || members.some((each) => nameOf(each) === SWITCH)) return;
  const field = code(first)`${SWITCH} = false;`;
  const last = members.findLast(ts.isPropertyDeclaration);
  if (last) draft.addAfter(last, field);
  else draft.addBefore(first, `${field}\n`);
}
