// Makes the schemas of tools and prompts readable to SDK 2.
import { importsOf } from '../../src/edit/imports.js';
import type { Flow } from '../../src/analysis/flow/flow.js';
import { supportCallee } from '../../src/model/sdk.js';
import { isTypeScript, nameOf, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { declaredType, membersOfType } from './declared-types.js';
import type { Migration } from './migration.js';
import { hasPlainFields } from './prompt-schemas.js';
import { formOf, isLooseShape, isLooseType, isNoObject, needsFirstOverload, wantsEveryKey } from './raw-shapes.js';
import { UNTRACED } from './rules.js';

const SCHEMA_KEY = /^(?:input|output|args|params)Schema$/;

/** Wraps the shape of a `tool()` or `prompt()`, and says if it did. Its line changes anyway, so a literal is wrapped. */
export function wrapShape(migration: Migration, shape: ts.Expression, key: string, callback: ts.Expression): boolean {
  checkIsZod(migration, shape);
  const literal = unwrap(shape);
  const isEmpty = ts.isObjectLiteralExpression(literal) && literal.properties.length === 0;
  const isHandy = ts.isObjectLiteralExpression(literal) && !isEmpty && zodNamespace(shape, true) !== undefined;
  const isNeeded = (migration.zod.needsAdapter && !isEmpty) || typesNeedSchema(migration.flow, shape, callback);
  const isOdd = key === 'argsSchema' && isOddPrompt(migration, shape);
  return (isHandy || isNeeded || isOdd) && wrapSchema(migration, shape, callback, isOdd);
}

function wrapSchema(
  migration: Migration,
  schema: ts.Node,
  callback: ts.Expression | undefined,
  isOdd: boolean,
): boolean {
  const { draft } = migration;
  const calls = [
    isOdd && draft.support(schema, 'prompt-arguments', 'promptArguments'),
    wrapperFor(migration, schema, callback),
  ].filter(Boolean);
  if (calls.length > 0) draft.wrap(schema, `${calls.join('(')}(`, ')'.repeat(calls.length));
  return calls.length > 0;
}

function isOddPrompt({ flow, zod, plainPrompts }: Migration, schema: ts.Node): boolean {
  const isPlain = hasPlainFields(flow, schema, zod.needsAdapter);
  if (isPlain) plainPrompts.push(schema);
  return !isPlain;
}

/** SDK 1 took JSON Schema for annotations, or listed no arguments for it. */
function checkIsZod(migration: Migration, schema: ts.Node): void {
  const types = migration.flow.members(schema, 'type');
  if (types.length > 0 && types.every((value) => value.kind === 'string' && value.node.text === 'object'))
    migration.report(schema, UNTRACED, 'jsonSchema');
}

/** Wraps the schemas in a `register…()` call where they need it, and those in an `update()` always. */
export function adaptConfig(
  migration: Migration,
  config: ts.Expression,
  callback: ts.Expression | undefined,
  isPrompt = false,
): void {
  const { flow, draft, zod } = migration;
  const literal = unwrap(config);
  if (supportCallee(flow, literal)) return;
  const written = ts.isObjectLiteralExpression(literal) ? [...literal.properties] : [];
  const hidden = ts.isObjectLiteralExpression(literal)
    ? written.filter(ts.isSpreadAssignment).map(({ expression }) => expression)
    : [config];
  const traced = hidden
    .flatMap((part) => flow.values(part))
    .flatMap((value) => (value.kind === 'object' ? [...value.node.properties] : []));
  for (const schema of schemasAmong([...written, ...traced])) checkIsZod(migration, schema);
  const isHidden = hidden.some((part) => mayHoldSchema(flow, part));
  const isOdd = isPrompt && (isHidden || schemasAmong(written).some((schema) => isOddPrompt(migration, schema)));
  const isNeeded =
    isOdd ||
    schemasAmong(written).some((schema) => isNoObject(flow, schema)) ||
    zod.needsAdapter ||
    !callback ||
    (isTypeScript(config) &&
      (hidden.some((part) => hasLooseMember(flow, part)) ||
        configNeedsSchemas(flow, [...written, ...traced], callback)));
  if (!isNeeded) return;

  if (isHidden) {
    const wrapper = zod.needsAdapter
      ? draft.support(config, 'zod3', 'withZod3')
      : draft.support(config, 'zod4', 'withShapes');
    const calls = [...(isOdd ? [draft.support(config, 'prompt-arguments', 'withPromptArguments')] : []), wrapper];
    return draft.wrap(config, `${calls.join('(')}(`, ')'.repeat(calls.length));
  }
  for (const schema of schemasAmong(written)) wrapSchema(migration, schema, callback, isOdd);
}

function wrapperFor(
  { flow, draft, zod }: Migration,
  schema: ts.Node,
  callback: ts.Expression | undefined,
): string | undefined {
  if (supportCallee(flow, unwrap(schema)) || (ts.isIdentifier(schema) && schema.text === 'undefined')) return undefined;
  if (zod.needsAdapter) return draft.support(schema, 'zod3', 'fromZod3');
  if (nameOf(schema.parent) === 'inputSchema' && isNoObject(flow, schema))
    return draft.support(schema, 'zod4', 'unlisted');
  const isExact = !isLooseShape(flow, schema) && !(callback && wantsEveryKey(flow, callback));
  const form = isExact ? formOf(flow, schema) : undefined;
  const z = form === 'shape' && zodNamespace(schema, true);
  return form === 'schema' ? undefined : z ? `${z}.object` : draft.support(schema, 'zod4', 'fromShape');
}

function typesNeedSchema(flow: Flow, shape: ts.Node, callback: ts.Expression): boolean {
  return (
    isTypeScript(shape) && (isLooseShape(flow, shape) || needsFirstOverload(callback) || wantsEveryKey(flow, callback))
  );
}

/** A raw `outputSchema` is taken only beside a raw `inputSchema`. */
function configNeedsSchemas(flow: Flow, properties: ts.ObjectLiteralElementLike[], callback: ts.Expression): boolean {
  const raw = schemasAmong(properties).filter((schema) => formOf(flow, schema) !== 'schema');
  const isOutput = (schema: ts.Node): boolean => nameOf(schema.parent) === 'outputSchema';
  const hasRawInput = raw.some((schema) => !isOutput(schema));
  return raw.some(
    (schema) => typesNeedSchema(flow, schema, callback) || (!hasRawInput && formOf(flow, schema) === 'shape'),
  );
}

function schemasAmong(properties: ts.ObjectLiteralElementLike[]): ts.Node[] {
  return properties.filter((each) => SCHEMA_KEY.test(nameOf(each) ?? '')).map(valueOfProperty);
}

function hasLooseMember(flow: Flow, config: ts.Node): boolean {
  const type = declaredType(flow, config);
  const members = type ? membersOfType(flow, type) : [];
  return members.some((each) => SCHEMA_KEY.test(nameOf(each) ?? '') && isLooseType(flow, declaredType(flow, each)));
}

function mayHoldSchema(flow: Flow, config: ts.Node): boolean {
  const values = flow.values(config);
  const isRelevant = (each: ts.Node): boolean => ts.isSpreadAssignment(each) || SCHEMA_KEY.test(nameOf(each) ?? '');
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
