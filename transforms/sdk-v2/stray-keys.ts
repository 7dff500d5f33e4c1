// Before 1.23, the types of SDK 1 let any key through. Such keys still go to the peer, past the stricter types.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  findAll,
  isTypeScript,
  nameOf,
  propertyNamed,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isSdk } from '../../src/model/sdk.js';
import { sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';
import { LOOSE_TYPES_NOTE } from './notes.js';
import { hasSdkBefore } from './versions.js';

const IDENTITY_KEY = /^(?:name|version|title|description|icons|websiteUrl)$/;
const SERVER_CAPABILITY = /^(?:experimental|logging|completions|prompts|resources|tools)$/;
const CLIENT_CAPABILITY = /^(?:experimental|sampling|elicitation|roots)$/;
const ENTRY_KEYS = new Map(
  Object.entries({
    Tool: /^(?:name|title|description|icons|_meta|inputSchema|outputSchema|annotations)$/,
    Prompt: /^(?:name|title|description|icons|_meta|arguments)$/,
    Resource: /^(?:name|title|description|icons|_meta|uri|mimeType|size|annotations)$/,
  }),
);

export function fitStrayKeys(migration: Migration): void {
  const { model, home, flow, draft } = migration;
  const files = migration.files.filter((file) => isTypeScript(file) && file.text.includes('@modelcontextprotocol/'));
  if (files.length === 0 || !hasSdkBefore(model, home, '1.23.0')) return;
  draft.notes.push(LOOSE_TYPES_NOTE);
  for (const literal of files.flatMap((file) => findAll(file, ts.isObjectLiteralExpression))) {
    const { parent } = literal;
    const place =
      ts.isNewExpression(parent) && isSdk(flow, parent.expression, /^(?:(?:Mcp)?Server|Client)$/)
        ? parent.arguments!.indexOf(literal)
        : -1;
    const type = ts.isVariableDeclaration(parent) ? sdkTypeName(flow, parent.type) : undefined;
    if (place === 0 || type === 'Implementation') fitIdentity(migration, literal, place === 0);
    if (type === 'ServerCapabilities') fitCapabilities(migration, literal);
    const known = ENTRY_KEYS.get(type ?? itemTypeOf(flow, literal) ?? '');
    for (const stray of literal.properties.filter((each) => known && !known.test(nameOf(each) ?? 'name')))
      draft.wrap(stray, '...{ ', ' }');
    if (type === 'ClientCapabilities') fitClientCapabilities(migration, literal);
    const given = place === 1 && propertyNamed(literal, 'capabilities');
    const capabilities = given && valueOfProperty(given);
    if (capabilities && ts.isObjectLiteralExpression(capabilities))
      (isSdk(flow, parent, /^Client/) ? fitClientCapabilities : fitCapabilities)(migration, capabilities);
  }
}

/** `Prompt`, for a literal that is put in a list of type `Prompt[]` or `ListPromptsResult['prompts']`. */
function itemTypeOf(flow: Flow, { parent }: ts.ObjectLiteralExpression): string | undefined {
  const list = ts.isCallExpression(parent) && calledName(parent) === 'push' ? receiverOf(parent) : undefined;
  const variable = ts.isArrayLiteralExpression(parent) ? parent.parent : list && bindingOf(list)?.declaration;
  const type = variable && ts.isVariableDeclaration(variable) ? variable.type : undefined;
  if (type && ts.isArrayTypeNode(type)) return sdkTypeName(flow, type.elementType);
  return type && ts.isIndexedAccessTypeNode(type) ? /\bList(\w+)sResult/.exec(type.getText())?.[1] : undefined;
}

/** `capabilities` beside the name never declared anything, and goes where nothing else can read it. */
function fitIdentity({ draft }: Migration, { properties }: ts.ObjectLiteralExpression, isInline: boolean): void {
  const strays = properties.filter((each) => !IDENTITY_KEY.test(nameOf(each) ?? 'name'));
  const isInert = (each: ts.Node): boolean =>
    isInline && nameOf(each) === 'capabilities' && /^[\w\s:{},]*\}$/.test(each.getText());
  draft.removeItems(properties, strays.filter(isInert));
  for (const stray of strays.filter((each) => !isInert(each))) draft.wrap(stray, '...{ ', ' }');
}

/** The SDK's own example once gave a client `tools`, `prompts` and `resources`. */
function fitClientCapabilities(migration: Migration, literal: ts.ObjectLiteralExpression): void {
  if (literal.properties.some((each) => !CLIENT_CAPABILITY.test(nameOf(each) ?? 'roots')))
    migration.cast(literal, 'object');
}

/** A spread alone would not do here: a type whose keys are all optional wants one of them. */
function fitCapabilities(migration: Migration, { properties }: ts.ObjectLiteralExpression): void {
  for (const property of properties) {
    const name = nameOf(property) ?? 'logging';
    const value = valueOfProperty(property);
    if (!SERVER_CAPABILITY.test(name)) migration.draft.wrap(property, '...({ ', ' } as object)');
    else if (/^(?:prompts|resources|tools)$/.test(name) && value === unwrap(value) && !fits(name, value)) {
      if (ts.isShorthandPropertyAssignment(property)) migration.draft.wrap(property, `${name}: `, ' as object');
      else migration.cast(value, 'object');
    }
  }
}

/** Old servers often put their whole table of tools here. */
function fits(name: string, value: ts.Node): boolean {
  if (ts.isConditionalExpression(value)) return fits(name, value.whenTrue) && fits(name, value.whenFalse);
  if (!ts.isObjectLiteralExpression(value)) return value.getText() === 'undefined';
  const known = name === 'resources' ? /^(?:listChanged|subscribe)$/ : /^listChanged$/;
  return value.properties.every((each) => known.test(nameOf(each) ?? ''));
}
