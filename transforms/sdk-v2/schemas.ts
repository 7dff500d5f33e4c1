// Makes the schemas of tools and prompts readable to SDK 2.
import { importsOf } from '../../src/edit/imports.js';
import type { Flow } from '../../src/model/flow.js';
import { isSdk, supportCallee } from '../../src/model/sdk.js';
import {
  calledName,
  isAccess,
  isFunction,
  isTypeScript,
  nameOf,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { type Value, isExternal } from '../../src/model/values.js';
import { declaredType, membersOfType, resolveType, typeDeclarationOf } from './declared-types.js';
import type { Migration } from './migration.js';
import { MIXED_ZOD } from './rules.js';

const SCHEMA_KEY = /^(?:input|output|args|params)Schema$/;

/**
 * When a raw shape of zod 4 is wrapped. SDK 2 still takes one when it is registered, so `if-needed` leaves it alone
 * unless its type would not fit. `if-handy` also wraps a literal whose line changes anyway.
 */
type Policy = 'always' | 'if-handy' | 'if-needed';

/** The function to put around a schema, if it needs one. */
export function schemaWrapper(migration: Migration, schema: ts.Node, policy: Policy): string | undefined {
  const { flow, draft, zod } = migration;
  const inner = unwrap(schema);
  const isLiteral = ts.isObjectLiteralExpression(inner);
  if (isLiteral && inner.properties.length === 0 && policy !== 'always') return undefined;
  if ((ts.isIdentifier(inner) && inner.text === 'undefined') || supportCallee(flow, inner)) return undefined;
  if (zod.needsAdapter) return draft.support(schema, 'zod3', 'fromZod3');
  if (isTypeScript(schema) && wantsEveryKey(flow, schema)) return draft.support(schema, 'zod4', 'fromShape');
  const z = isLiteral && policy !== 'if-needed' ? zodNamespace(schema, true) : undefined;
  if (z) return `${z}.object`;
  const isNeeded = policy === 'always' || (isTypeScript(schema) && hasLooseShape(flow, schema));
  return isNeeded ? draft.support(schema, 'zod4', 'fromShape') : undefined;
}

/** SDK 1 typed an optional argument as present but undefined, and a handler's annotation may rely on that. */
function wantsEveryKey(flow: Flow, schema: ts.Node): boolean {
  const call = ts.findAncestor(schema.parent, ts.isCallExpression)!;
  const callback = unwrap(call.arguments.at(-1)!);
  const handlers = isFunction(callback) || ts.isIdentifier(callback) ? flow.functions(callback) : [];
  const isRequired = ({ questionToken, type }: ts.PropertySignature): boolean =>
    !questionToken && /\bundefined\b/.test(type?.getText() ?? '');
  return handlers.some(({ parameters: [first] }) => {
    if (!first?.type) return false;
    return (
      resolveType(flow, first.type).getText().startsWith('ShapeOutput<') ||
      membersOfType(flow, first.type).filter(ts.isPropertySignature).some(isRequired)
    );
  });
}

function hasLooseShape(flow: Flow, schema: ts.Node): boolean {
  const owner = isAccess(schema) && nameOf(schema) === 'shape' ? declaredType(flow, schema.expression) : undefined;
  const object = owner && resolveType(flow, owner);
  return isLooseShape(
    flow,
    object && ts.isTypeReferenceNode(object) ? object.typeArguments?.[0] : declaredType(flow, schema),
  );
}

/** A type parameter or a general shape type, which the raw-shape overloads of SDK 2 do not accept. */
function isLooseShape(flow: Flow, type: ts.TypeNode | undefined): boolean {
  const resolved = type && resolveType(flow, type);
  if (resolved && ts.isUnionTypeNode(resolved)) return resolved.types.some((part) => isLooseShape(flow, part));
  if (!resolved || !ts.isTypeReferenceNode(resolved)) return false;
  const declaration = typeDeclarationOf(flow, resolved.typeName);
  return (declaration && ts.isTypeParameterDeclaration(declaration)) || /Shape|AnySchema/.test(resolved.getText());
}

export function adaptConfig(migration: Migration, config: ts.Expression, policy: Policy): void {
  const { flow, draft, zod } = migration;
  const literal = unwrap(config);
  if (supportCallee(flow, literal)) return;
  const properties = ts.isObjectLiteralExpression(literal) ? [...literal.properties] : undefined;
  const hidden = properties?.filter(ts.isSpreadAssignment).map(({ expression }) => expression) ?? [config];
  const needsWrapper = (part: ts.Expression): boolean => {
    if (zod.needsAdapter || policy === 'always') return mayHoldSchema(flow, part);
    const type = declaredType(flow, part);
    const members = type ? membersOfType(flow, type) : [];
    return members.some((each) => SCHEMA_KEY.test(nameOf(each) ?? '') && isLooseShape(flow, declaredType(flow, each)));
  };
  if (hidden.some(needsWrapper)) {
    const wrapper = zod.needsAdapter
      ? draft.support(config, 'zod3', 'withZod3')
      : draft.support(config, 'zod4', 'withShapes');
    return draft.wrap(config, `${wrapper}(`, ')');
  }
  for (const property of properties?.filter((each) => SCHEMA_KEY.test(nameOf(each) ?? '')) ?? []) {
    const wrapper = schemaWrapper(migration, valueOfProperty(property), policy);
    if (wrapper) draft.wrap(valueOfProperty(property), `${wrapper}(`, ')');
  }
}

function mayHoldSchema(flow: Flow, config: ts.Node): boolean {
  const values = flow.values(config);
  const isRelevant = (each: ts.Node): boolean => SCHEMA_KEY.test(nameOf(each) ?? 'inputSchema');
  return (
    values.length === 0 || values.some((value) => value.kind !== 'object' || value.node.properties.some(isRelevant))
  );
}

/** What the file calls zod's `z`. */
export function zodNamespace(node: ts.Node, asValue: boolean): string | undefined {
  const imports = importsOf(node.getSourceFile()).filter(
    ({ from, isTypeOnly }) => /^zod(?:\/v4)?$/.test(from) && !(asValue && isTypeOnly),
  );
  return imports
    .flatMap(({ bindings }) => bindings)
    .find(({ name, declaration }) => name === 'z' && !(asValue && (declaration as ts.ImportSpecifier).isTypeOnly))
    ?.name;
}

/** SDK 2 looks for a completer inside an optional of zod 4, and no longer on it. */
export function moveCompletable(migration: Migration, call: ts.CallExpression): void {
  const { flow, draft } = migration;
  const [schema] = call.arguments;
  if (!schema || !isSdk(flow, call.expression, /^completable$/) || migration.zod.needsAdapter) return;
  let link: ts.Node = schema;
  while (ts.isCallExpression(link) && /^(?:describe|meta)$/.test(calledName(link) ?? '')) link = receiverOf(link)!;
  const inner =
    ts.isCallExpression(link) && calledName(link) === 'optional' && link.arguments.length === 0 && receiverOf(link);
  const isOptional = flow
    .values(schema)
    .some((value) => value.kind === 'external' && /optional\(\)(?:\.describe\(\))?$/.test(value.path));
  if (inner) draft.replaceRange(link, inner.end, link.end, '');
  // A second optional around the completer keeps the first one's description where it was.
  if (inner || isOptional) draft.wrap(call, '', '.optional()');
}

export function checkZodMix(migration: Migration, call: ts.CallExpression): void {
  const { flow } = migration;
  if (migration.zod.major !== 3 || call.arguments.length === 0) return;
  const isZod3 = (value: Value): boolean => isExternal(value, 'zod', /./) || isExternal(value, 'zod/v3', /./);
  const isSdkSchema = (value: Value): boolean =>
    isExternal(value, 'sdk', /^\w+Schema(?:\.shape\.\w+|\.(?:optional|array)\(\))*(?:\.(?:extend|merge|and|or))?$/);
  const callee = flow.values(call.expression);
  const other = callee.some(isZod3) ? isSdkSchema : callee.some(isSdkSchema) ? isZod3 : undefined;
  if (!other || /parse/i.test(calledName(call) ?? '')) return;
  if (call.arguments.some((each) => [...flow.values(each), ...flow.members(each, undefined)].some(other)))
    migration.report(call, MIXED_ZOD);
}
