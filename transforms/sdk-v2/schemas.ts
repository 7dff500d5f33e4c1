// Makes the schemas of tools and prompts readable to SDK 2.
import { importsOf } from '../../src/edit/imports.js';
import { supportCallee } from '../../src/model/sdk.js';
import { nameOf, unwrap, valueOfProperty } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import type { Migration } from './migration.js';

const SCHEMA_KEY = /^(?:input|output|args|params)Schema$/;

/** The function to put around a schema, if it needs one. A raw shape of zod 4 works, so only `isTouched` ones change. */
export function schemaWrapper(migration: Migration, schema: ts.Node, isTouched: boolean): string | undefined {
  const inner = unwrap(schema);
  if (ts.isObjectLiteralExpression(inner) && inner.properties.length === 0) return undefined;
  if (inner.getText() === 'undefined' || supportCallee(migration.flow, inner)) return undefined;
  if (migration.zod.needsAdapter) return migration.draft.support(schema, 'zod3', 'fromZod3');
  const zod = isTouched ? zodNamespace(schema) : undefined;
  return zod && `${zod}.object`;
}

export function adaptConfig(migration: Migration, config: ts.Expression): void {
  const literal = unwrap(config);
  if (!migration.zod.needsAdapter || supportCallee(migration.flow, literal)) return;
  if (!ts.isObjectLiteralExpression(literal) || literal.properties.some(ts.isSpreadAssignment)) {
    return migration.draft.wrap(config, `${migration.draft.support(config, 'zod3', 'withZod3')}(`, ')');
  }
  for (const property of literal.properties.filter((each) => SCHEMA_KEY.test(nameOf(each) ?? ''))) {
    const wrapper = schemaWrapper(migration, valueOfProperty(property), false);
    if (wrapper) migration.draft.wrap(valueOfProperty(property), `${wrapper}(`, ')');
  }
}

/** What the file calls zod's `z`, if it has that as a value. */
export function zodNamespace(node: ts.Node): string | undefined {
  const imports = importsOf(node.getSourceFile()).filter(
    ({ from, isTypeOnly }) => /^zod(?:\/v4)?$/.test(from) && !isTypeOnly,
  );
  return imports
    .flatMap(({ bindings }) => bindings)
    .find(({ name, declaration }) => name === 'z' && !(declaration as ts.ImportSpecifier).isTypeOnly)?.name;
}
