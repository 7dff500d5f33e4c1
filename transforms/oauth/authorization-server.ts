// An authorization server sends `iss` on each redirect that can be traced, and advertises it only if all can.
import { bindingOf, isVisibleAt } from '../../src/analysis/syntax/scope.js';
import { enclosingFunction, functionName, nameOf, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code as write } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { type PackageCode, filesMatching, propertiesOf, wordsIn, writtenAs } from '../../src/model/package-code.js';
import { supportCallee } from '../../src/model/sdk.js';
import { type Redirect, redirectsOf } from './redirects.js';
import { ISSUER, REGISTRATION } from './rules.js';

const ADVERTISED = 'authorization_response_iss_parameter_supported';

export function sendIssuer(code: PackageCode, draft: Draft): Report[] {
  const routers = wordsIn(code, /mcpAuthRouter/).flatMap(({ parent }) => (ts.isCallExpression(parent) ? [parent] : []));
  const documents = wordsIn(code, /authorization_endpoint/)
    .map(({ parent }) => parent.parent)
    .filter(ts.isObjectLiteralExpression);
  const [announcer, second] = [...routers, ...documents];
  if (!announcer) return [];
  const isRouter = routers.length > 0;
  const { traced, lost } = redirectsOf(code);
  // A package that issues no code only points at someone else's server.
  if (!isRouter && !traced.some(({ grants }) => grants) && lost.length === 0) return [];
  const notes = registration(code, announcer);
  const switches = wordsIn(code, /authorizationResponseIssParameterSupported/)
    .map(({ parent }) => (parent as ts.PropertyAssignment).initializer ?? (parent.parent as ts.BinaryExpression).right)
    .filter((value) => value?.kind === ts.SyntaxKind.FalseKeyword);
  // The router of SDK 1 can advertise nothing. That of SDK 2 does unless it is switched off.
  const isOnSdk1 = announcer.getSourceFile().text.includes('sdk/server/auth/router');
  if (isRouter ? isOnSdk1 : announcer.getText().includes(ADVERTISED)) return notes;

  const options = ts.isCallExpression(announcer)
    ? announcer.arguments[0] && writtenAs(announcer.arguments[0])
    : announcer;
  const property = options && propertiesOf(options)?.get(isRouter ? 'issuerUrl' : 'issuer');
  const issuer = property && !second ? valueOfProperty(property) : undefined;
  const bare = traced.filter((redirect) => !redirect.hasIssuer && !(isRouter && isSentByRouter(redirect)));
  const isFixed = issuer && (isRouter || bare.every(({ statement }) => isConstantAt(issuer, statement)));
  if (!issuer || !isFixed) return [...notes, ISSUER.at(property ?? announcer, 'issuerUntraced')];

  const isShared = !bare.every(({ statement }) => isConstantAt(issuer, statement));
  if (isShared && !supportCallee(code.model.flow, issuer))
    draft.wrap(issuer, `${draft.support(issuer, 'own-issuer', 'announceIssuer')}(`, ')');
  for (const { statement, url } of bare) {
    const value = isShared
      ? `${draft.support(statement, 'own-issuer', 'ownIssuer')}()`
      : issuer.getText() + (isRouter ? '.href' : '');
    draft.addBefore(statement, write(statement)`${url}.searchParams.set('iss', ${value});`);
  }
  // One that already advertises iss does so on its owner's word.
  if (isRouter && switches.length === 0) return notes;
  if (lost.length > 0 || !traced.some(({ grants }) => grants))
    return [...notes, ISSUER.at(lost[0] ?? announcer, 'redirectUntraced')];
  if (ts.isObjectLiteralExpression(announcer)) draft.append(announcer, [`${ADVERTISED}: true`]);
  else for (const value of switches) draft.replace(value, 'true');
  return notes;
}

/** The router adds `iss` to a redirect on the response that it gives to `authorize`. */
function isSentByRouter({ statement }: Redirect): boolean {
  const fn = enclosingFunction(statement);
  const response = fn && functionName(fn) === 'authorize' ? fn.parameters[2] && nameOf(fn.parameters[2]) : undefined;
  return response !== undefined && statement.getText().includes(`${response}.redirect(`);
}

function isConstantAt(value: ts.Node, at: ts.Node): boolean {
  if (ts.isStringLiteralLike(value)) return true;
  const variable =
    value === unwrap(value) && value.getSourceFile() === at.getSourceFile() ? bindingOf(value) : undefined;
  const isFixed =
    variable &&
    (ts.getCombinedNodeFlags(variable.declaration) & ts.NodeFlags.Const || ts.isImportSpecifier(variable.declaration));
  return Boolean(isFixed && isVisibleAt(variable, at));
}

function registration(code: PackageCode, announcer: ts.Node): Report[] {
  const registers = ts.isCallExpression(announcer) ? /\bregisterClient\b/ : /\bregistration_endpoint\b/;
  const isDeprecated =
    filesMatching(code, registers).length > 0 &&
    filesMatching(code, /client_id_metadata_document_supported/).length === 0;
  return isDeprecated
    ? [REGISTRATION.at(ts.isCallExpression(announcer) ? announcer.expression : announcer, 'server')]
    : [];
}
