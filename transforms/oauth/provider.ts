// A client's provider stores credentials with their issuer, and has a place for a Client ID Metadata Document.
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  type FunctionNode,
  findAll,
  isAccess,
  isFunction,
  isTypeScript,
  nameOf,
  outermost,
  returnedExpressions,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code as write } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { type PackageCode, filesMatching, propertiesOf, wordsIn } from '../../src/model/package-code.js';
import { CREDENTIALS, REGISTRATION } from './rules.js';

const DOCUMENT_VARIABLE = 'MCP_CLIENT_METADATA_URL';

/** The methods that save and read each kind of credential, and the field that marks one. */
const KINDS = [
  { saver: 'saveTokens', reader: 'tokens', field: 'access_token' },
  { saver: 'saveClientInformation', reader: 'clientInformation', field: 'client_id' },
];

type Provider = ts.ObjectLiteralExpression | ts.ClassLikeDeclaration;

export function updateProviders(code: PackageCode, draft: Draft): Report[] {
  const providers = wordsIn(code, /saveCodeVerifier/)
    .map(({ parent }) => parent.parent)
    .filter((node): node is Provider => ts.isObjectLiteralExpression(node) || ts.isClassLike(node));
  return [...new Set(providers)].flatMap((provider) => [
    ...KINDS.flatMap((kind) => keepStamp(draft, provider, kind)),
    ...offerDocument(code, draft, provider),
  ]);
}

function memberOf(provider: Provider, name: string): ts.Node | undefined {
  const members: readonly ts.Node[] = ts.isClassLike(provider) ? provider.members : provider.properties;
  return members.find((member) => nameOf(member) === name);
}

function methodOf(provider: Provider, name: string): FunctionNode | undefined {
  const member = memberOf(provider, name);
  const value = (member as ts.PropertyAssignment | undefined)?.initializer ?? member;
  return value && isFunction(value) ? value : undefined;
}

/** Where credentials are copied field by field, `issuer` is copied too. */
function keepStamp(draft: Draft, provider: Provider, { saver, reader, field }: (typeof KINDS)[number]): Report[] {
  const [save, read] = [methodOf(provider, saver), methodOf(provider, reader)];
  const parameter = save?.parameters[0];
  if (!save || !parameter || /\bissuer(?:Stamp)?\b/.test(save.getText() + read?.getText())) return [];
  const uses = bindingOf(parameter.name)?.references;
  const isWhole = uses?.some(
    (use) =>
      !isAccess(outermost(use).parent) &&
      !ts.isObjectBindingPattern((outermost(use).parent as ts.VariableDeclaration).name ?? use),
  );
  const copies = (root: ts.Node): ts.ObjectLiteralExpression[] =>
    findAll(root, ts.isObjectLiteralExpression).filter((literal) => propertiesOf(literal) !== undefined);
  const stored = copies(save).filter((literal) => sourceOf(literal, field) === parameter.name.getText());
  const returned = (read ? returnedExpressions(read) : [])
    .flatMap(copies)
    .filter((literal) => propertiesOf(literal)!.has(field));
  const sources = returned.map((literal) => ownerOf(valueOfProperty(propertiesOf(literal)!.get(field)!)));

  // What is read back as it was stored has the stamp in either form. A table's columns are for its owner to extend.
  const isKept = (literal: ts.ObjectLiteralExpression): boolean =>
    !ts.isCallExpression(outermost(literal).parent) ||
    /\b(?:stringify|set|push)$/.test((outermost(literal).parent as ts.CallExpression).expression.getText());
  if (uses?.length === 0) return [];
  if ((!isWhole && (stored.length === 0 || !stored.every(isKept))) || sources.includes(undefined))
    return [CREDENTIALS.at(parameter, 'inParts', reader)];
  const stamp = (literal: ts.ObjectLiteralExpression, source: string): void =>
    draft.append(literal, [
      isTypeScript(literal)
        ? `...${draft.support(literal, 'issuer-stamp', 'issuerStamp')}(${source})`
        : `issuer: ${source}.issuer`,
    ]);
  for (const literal of stored.filter(isKept)) stamp(literal, parameter.name.getText());
  returned.forEach((literal, index) => stamp(literal, sources[index]!));
  return [];
}

/** `saved` in `saved.token`. */
function ownerOf(value: ts.Node): string | undefined {
  const access = unwrap(value);
  const isRecord = isAccess(access) && access.expression.kind !== ts.SyntaxKind.ThisKeyword;
  return isRecord && findAll(access, ts.isCallExpression).length === 0 ? access.expression.getText() : undefined;
}

/** The object whose `field` a literal copies, under any key. */
function sourceOf({ properties }: ts.ObjectLiteralExpression, field: string): string | undefined {
  const value = properties
    .map(valueOfProperty)
    .find((each) => isAccess(unwrap(each)) && nameOf(unwrap(each)) === field);
  return value && ownerOf(value);
}

/** Until the variable is set, the client registers as before. */
function offerDocument(code: PackageCode, draft: Draft, provider: Provider): Report[] {
  const anchor = memberOf(provider, 'saveClientInformation');
  if (!anchor || provider.getText().includes('clientMetadataUrl')) return [];
  const { tree } = code.model;
  const { text } = provider.getSourceFile();
  const runsOnNode =
    /\bprocess\.|['"]node:/.test(text) ||
    (!/\b(?:window|(?:local|session)Storage)\b/.test(text) &&
      filesMatching(code, /\bprocess\.|['"]node:/).length > 0 &&
      !tree.workspace.files.some((path) => /(?:^|\/)(?:wrangler|vite\.config)\.\w+$/.test(path)));
  const config = tree.text(code.home.folder === '.' ? 'tsconfig.json' : `${code.home.folder}/tsconfig.json`) ?? '';
  if (!runsOnNode || (isTypeScript(provider) && /exactOptionalPropertyTypes"\s*:\s*true|strictest/.test(config)))
    return [REGISTRATION.at(anchor, 'client', "the provider's clientMetadataUrl")];
  const value = config.includes('noPropertyAccessFromIndexSignature')
    ? write(provider)`process.env['${DOCUMENT_VARIABLE}']`
    : `process.env.${DOCUMENT_VARIABLE}`;
  if (ts.isClassLike(provider)) {
    const line = write(provider)`${isTypeScript(provider) ? 'readonly ' : ''}clientMetadataUrl = ${value};`;
    const [first] = provider.members;
    draft.addBefore(first!, ts.isPropertyDeclaration(first!) ? line : `${line}\n`);
  } else draft.append(provider, [`clientMetadataUrl: ${value}`]);
  return [REGISTRATION.at(anchor, 'client', `the environment variable ${DOCUMENT_VARIABLE}`)];
}
