// What the arguments between the name and the callback of `tool()` and `prompt()` are.
import { overloadArgumentKind } from '../../src/model/sdk.js';
import { ts } from '../../src/model/typescript.js';
import type { Migration } from './migration.js';

type Kind = 'description' | 'schema' | 'annotations';

const FORMS: Kind[][] = [
  [],
  ['description'],
  ['schema'],
  ['annotations'],
  ['description', 'schema'],
  ['description', 'annotations'],
  ['schema', 'annotations'],
  ['description', 'schema', 'annotations'],
];

/** The key that each argument gets in the configuration. Undefined when more than one overload fits. */
export function configKeys(
  { flow }: Migration,
  method: string,
  middle: ts.Expression[],
  callback: ts.Expression | undefined,
): string[] | undefined {
  const kinds = middle.map((argument) => overloadArgumentKind(flow, argument));
  let forms = FORMS.filter(
    (form) => form.length === middle.length && (method === 'tool' || !form.includes('annotations')),
  );
  if (forms.length > 1) forms = forms.filter((form) => form.every((kind, index) => (kinds[index] ?? kind) === kind));
  const takesArguments = callback && flow.functions(callback).some(({ parameters }) => parameters.length > 1);
  if (forms.length > 1 && takesArguments) forms = forms.filter((form) => form.includes('schema'));
  const schemaKey = method === 'tool' ? 'inputSchema' : 'argsSchema';
  return forms.length === 1 ? forms[0]!.map((kind) => (kind === 'schema' ? schemaKey : kind)) : undefined;
}
