// What the arguments between the name and the callback of `tool()` and `prompt()` are.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { overloadArgumentKind } from '../../src/model/sdk.js';
import { calledName, isAccess, nameOf, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { MEMBERS } from './context-members.js';
import { declaredType, resolveType } from './declared-types.js';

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
  flow: Flow,
  method: string,
  middle: ts.Expression[],
  callback: ts.Expression,
): string[] | undefined {
  let forms = FORMS.filter(
    (form) => form.length === middle.length && (method === 'tool' || !form.includes('annotations')),
  );
  if (forms.length > 1) {
    const kinds = middle.map((argument) => kindOf(flow, argument));
    forms = forms.filter((form) => form.every((kind, index) => (kinds[index] ?? kind) === kind));
  }
  if (forms.length > 1 && takesArguments(flow, callback)) forms = forms.filter((form) => form.includes('schema'));
  const schemaKey = method === 'tool' ? 'inputSchema' : 'argsSchema';
  return forms.length === 1 ? forms[0]!.map((kind) => (kind === 'schema' ? schemaKey : kind)) : undefined;
}

function kindOf(flow: Flow, argument: ts.Expression): Kind | undefined {
  const inner = unwrap(argument);
  const type = declaredType(flow, argument);
  const written = type ? resolveType(flow, type).getText() : '';
  if (written === 'string') return 'description';
  if (/^[\w.]*ToolAnnotations$/.test(written)) return 'annotations';
  if (/Zod\w*(?:Shape|Type)/.test(written) || (isAccess(inner) && nameOf(inner) === 'shape')) return 'schema';
  if (ts.isCallExpression(inner) && /^(?:join|trim|replace|replaceAll|String|stringify)$/.test(calledName(inner) ?? ''))
    return 'description';
  if (ts.isTaggedTemplateExpression(inner)) return 'description';

  // A literal that only spreads others is whatever they are.
  const objects = flow.values(argument).flatMap((value) => (value.kind === 'object' ? [value.node] : []));
  const [first] = objects.flatMap(({ properties }) => properties);
  if (!first || !ts.isSpreadAssignment(first)) return overloadArgumentKind(flow, argument) ?? kindByName(inner);
  const isHint = (each: ts.Node): boolean => (nameOf(each) ?? '').endsWith('Hint');
  if (objects.some(({ properties }) => properties.some(isHint))) return 'annotations';
  if (flow.members(argument, undefined).some((value) => value.kind === 'external' && value.module.startsWith('zod')))
    return 'schema';
  return overloadArgumentKind(flow, first.expression);
}

/** The last resort before a run-time adapter, for a field of a table whose rows cannot be traced. */
function kindByName(argument: ts.Node): Kind | undefined {
  const name = (ts.isIdentifier(argument) ? argument.text : isAccess(argument) && nameOf(argument)) || '';
  if (/description$/i.test(name)) return 'description';
  return /(?:schema|shape)$/i.test(name) ? 'schema' : /annotations$/i.test(name) ? 'annotations' : undefined;
}

/** Without a schema a callback gets the context alone, so one that takes more, or something else, has a schema. */
function takesArguments(flow: Flow, callback: ts.Expression): boolean {
  const inline = unwrap(callback);
  const functions = flow.functions(callback);
  return (
    functions.length > 0 &&
    functions.every(({ parameters: [first, second] }) => {
      if (second) return true;
      if (first && ts.isObjectBindingPattern(first.name))
        return first.name.elements.some((each) => !MEMBERS.has(nameOf(each) ?? ''));
      return (
        first !== undefined &&
        first.parent === inline &&
        !first.dotDotDotToken &&
        /^_?(?:args|params|input)$/.test(nameOf(first) ?? '')
      );
    })
  );
}
