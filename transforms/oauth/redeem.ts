// A client hands the redirect's `iss` to the SDK together with the code.
import { bindingOf, isVisibleAt } from '../../src/analysis/syntax/scope.js';
import { calledName, findAll, isAccess, nameOf, receiverOf, rootOf, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code as write } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { type PackageCode, filesMatching, propertiesOf } from '../../src/model/package-code.js';
import { isSdk, supportCallee } from '../../src/model/sdk.js';
import { ISSUER } from './rules.js';

const LISTENS = /\.listen\(|@hono\/node-server/;

export function passIssuer(code: PackageCode, draft: Draft): Report[] {
  const { flow } = code.model;
  const bare = filesMatching(code, /finishAuth|authorizationCode/)
    .filter(({ fileName }) => !code.model.sources.isTest(fileName))
    .flatMap((file) => findAll(file, ts.isCallExpression))
    .filter((call) => lacksIssuer(code, call));
  const far = bare.filter((call) => !parametersBeside(call));
  const sources = far.length > 0 ? codeSources(code) : [];
  // A validator or a framework may stand between the query and the code, and drop the issuer on the way.
  const isWatched = far.length > 0 && sources.length === 0 && filesMatching(code, LISTENS).length > 0;
  const module = isWatched ? 'watched-issuer' : 'response-issuer';
  const isFound = isWatched || sources.length > 0;

  for (const call of bare) {
    const [argument, parameters] = [call.arguments.at(-1)!, parametersBeside(call)];
    if (parameters) draft.wrap(argument, '', write(call)`, ${parameters.getText()}.get('iss') ?? undefined`);
    else if (calledName(call) === 'finishAuth') {
      const [open, close] =
        receiverOf(call)!.getText() === 'super' ? ['{ finishAuth: ', '.finishAuth.bind(this) }'] : ['', ''];
      draft.wrap(receiverOf(call)!, `${draft.support(call, module, 'withIssuer')}(${open}`, `${close})`);
    } else draft.wrap(call.expression, `${draft.support(call, module, 'withIssuerOption')}(`, ')');
    draft.ifSkipped.push(ISSUER.at(call, 'skipped'));
  }
  // The code may travel through promises and events, so its issuer is looked up by the code itself.
  for (const source of sources.filter((each) => supportCallee(flow, each) !== 'noteIssuer'))
    draft.wrap(source, `${draft.support(source, 'response-issuer', 'noteIssuer')}(`, ')');
  return isFound ? [] : far.map((call) => ISSUER.at(call, 'codeUntraced'));
}

function lacksIssuer({ model: { flow } }: PackageCode, call: ts.CallExpression): boolean {
  const [first, second] = call.arguments;
  if (calledName(call) !== 'finishAuth') {
    if (!second || !isSdk(flow, call.expression, /^(?:auth|exchangeAuthorization|fetchToken)$/)) return false;
    const last = call.arguments.at(-1)!;
    const has = (name: string): boolean => propertiesOf(last)?.has(name) ?? flow.members(last, name).length > 0;
    return has('authorizationCode') && !has('iss');
  }
  // The project's own method of that name hands the code on to the SDK's.
  if (!first || second || ts.isSpreadElement(first) || !receiverOf(call) || flow.callees(call).length > 0) return false;
  return !isSearchParams(first) && supportCallee(flow, unwrap(receiverOf(call)!)) !== 'withIssuer';
}

function initializerOf(node: ts.Node): ts.Node {
  const declaration = bindingOf(unwrap(node))?.declaration;
  const isConstant =
    declaration && ts.isVariableDeclaration(declaration) && declaration.parent.flags & ts.NodeFlags.Const;
  return isConstant && declaration.initializer ? initializerOf(declaration.initializer) : unwrap(node);
}

function isSearchParams(node: ts.Node): boolean {
  const source = initializerOf(node);
  const declaration = bindingOf(source)?.declaration;
  if (ts.isNewExpression(source)) return calledName(source) === 'URLSearchParams';
  if (declaration && ts.isParameter(declaration)) return declaration.type?.getText() === 'URLSearchParams';
  return nameOf(declaration ?? source) === 'searchParams';
}

/** `parameters` in `parameters.get('code')`. */
function readFrom(node: ts.Node): ts.Expression | undefined {
  const key = ts.isCallExpression(node) && calledName(node) === 'get' ? node.arguments[0] : undefined;
  return key && ts.isStringLiteralLike(key) && key.text === 'code' ? receiverOf(node as ts.CallExpression) : undefined;
}

/** The parameters that the code of a `finishAuth` was read from, if they can be read again at the call. */
function parametersBeside(call: ts.CallExpression): ts.Expression | undefined {
  const parameters = calledName(call) === 'finishAuth' ? readFrom(initializerOf(call.arguments[0]!)) : undefined;
  const variable = parameters && bindingOf(rootOf(parameters));
  const isConstant = variable && ts.getCombinedNodeFlags(variable.declaration) & ts.NodeFlags.Const;
  return isConstant && isVisibleAt(variable, call) && isSearchParams(parameters) ? parameters : undefined;
}

/** Each query that a `code` is read from: `query.get('code')`, `req.query.code` or `const { code } = req.query`. */
function codeSources(code: PackageCode): ts.Node[] {
  // In `schema.parse(req.query)` it is the argument, since the result may lack the issuer.
  const queryIn = (node: ts.Node | undefined): ts.Node | undefined => {
    const inner = node && unwrap(node);
    const call = inner && ts.isCallExpression(inner) ? inner : undefined;
    const argument = call?.arguments[0];
    const source = argument ?? call?.expression ?? inner;
    const isQuery = source && /^(?:query|queryParams)$/.test(nameOf(initializerOf(source)) ?? source.getText());
    return isQuery ? (argument ?? node) : undefined;
  };
  const sourceAt = (node: ts.Node): ts.Node | undefined => {
    if (isAccess(node) && nameOf(node) === 'code') return queryIn(node.expression);
    const declaration = ts.isBindingElement(node) && nameOf(node) === 'code' ? node.parent.parent : undefined;
    return declaration && ts.isVariableDeclaration(declaration) ? queryIn(declaration.initializer) : readFrom(node);
  };
  const files = filesMatching(code, /\bcode\b/).filter(
    ({ fileName, text }) => !code.model.sources.isTest(fileName) && /query|searchParams/i.test(text),
  );
  return files.flatMap((file) => findAll(file, (node) => sourceAt(node) !== undefined).map((node) => sourceAt(node)!));
}
