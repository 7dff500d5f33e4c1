// Adds to the options that a server is built with.
import type { Model } from '../model/model.js';
import type { ServerSite } from '../model/servers/servers.js';
import { propertyNamed, valueOfProperty } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import type { Draft } from './draft.js';
import { startsLine, styleOf } from './style.js';

/** Nested keys, with code for the values. */
export interface Options {
  [key: string]: Options | string;
}

/** Merges the options into the literal that the server gets. False, with no edit made, if there is no such literal. */
export function addServerOption(model: Model, draft: Draft, { construction }: ServerSite, options: Options): boolean {
  const [identity, given] = construction?.arguments ?? [];
  if (!identity || ts.isSpreadElement(identity)) return false;
  if (!given) {
    const separator = startsLine(identity) ? ',\n' : ', ';
    draft.replaceRange(identity, identity.end, identity.end, separator + print(identity, options));
    return true;
  }
  const additions = merge(model, given, options);
  for (const [literal, entries] of additions ?? []) if (entries.length > 0) draft.append(literal, entries);
  return additions !== undefined;
}

function merge(model: Model, node: ts.Node, options: Options): [ts.ObjectLiteralExpression, string[]][] | undefined {
  const [value, other] = model.flow.values(node);
  if (value?.kind !== 'object' || other) return undefined;
  const own: string[] = [];
  const additions: [ts.ObjectLiteralExpression, string[]][] = [[value.node, own]];
  for (const [key, option] of Object.entries(options)) {
    const property = propertyNamed(value.node, key);
    if (!property) {
      // A new key would hide the one that a spread may bring.
      if (value.node.properties.some(ts.isSpreadAssignment) && model.flow.memberOf(value, key).length > 0)
        return undefined;
      own.push(printEntry(value.node, key, option));
    } else if (typeof option !== 'string') {
      const inner = merge(model, valueOfProperty(property), option);
      if (!inner) return undefined;
      additions.push(...inner);
    }
  }
  return additions;
}

function print(anchor: ts.Node, option: Options | string): string {
  if (typeof option === 'string') return option;
  return `{ ${Object.entries(option)
    .map(([key, inner]) => printEntry(anchor, key, inner))
    .join(', ')} }`;
}

function printEntry(anchor: ts.Node, key: string, option: Options | string): string {
  const { quote } = styleOf(anchor);
  return `${/^\w+$/.test(key) ? key : quote + key + quote}: ${print(anchor, option)}`;
}
