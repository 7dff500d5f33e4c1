// The Host, Origin, size and stream settings of the 2025 transport. The SDK's 2026 handler does not see them.
import { bindingOf } from '../../../src/analysis/syntax/scope.js';
import {
  enclosingFunction,
  enclosingStatement,
  nameOf,
  unwrap,
  valueOfProperty,
} from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { type Move, isSimple, relocate } from '../../../src/model/entries/relocation.js';
import type { Reached } from '../../../src/model/entries/session-code.js';
import type { Stop } from '../../../src/model/entries/stops.js';
import type { Model } from '../../../src/model/model.js';
import { isSdk } from '../../../src/model/sdk.js';
import type { Option } from './decision.js';

const CARRIED =
  /^(?:enableDnsRebindingProtection|allowedHosts|allowedOrigins|enableJsonResponse|maxRequestBodySize|keepAliveMs)$/;

export function optionsOf(
  model: Model,
  transports: Reached<ts.NewExpression>[],
  move: Omit<Move, 'given'>,
): { options: Option[]; stops: Stop[] } {
  const all = transports.map(({ node, given }) => {
    const object = node.arguments?.[isSdk(model.flow, node, /^SSE/) ? 2 : 0];
    const settings = object ? settingsIn(object) : [];
    // The lists of hosts and origins do nothing without the protection.
    const mayProtect = settings.some(([name]) => name === undefined || name === 'enableDnsRebindingProtection');
    return settings
      .filter(([name]) => mayProtect || !name!.startsWith('allowed'))
      .map(([name, value]) => optionFor(name, value, { ...move, given }));
  });
  const [options = []] = all;
  const text = (list: Option[]): string => list.map(({ name, value }) => `${name}: ${value.node.getText()}`).join();
  const unclear = [
    ...transports.filter((_each, index) => text(all[index]!) !== text(options)).map(({ node }) => node),
    ...options.flatMap(({ value }) => value.lost ?? []),
  ];
  return { options, stops: unclear.map((node) => ({ node, reason: 'transportOptions' })) };
}

function settingsIn(object: ts.Node): [name: string | undefined, value: ts.Node][] {
  const node = unwrap(object);
  if (ts.isConditionalExpression(node) && [node.whenTrue, node.whenFalse].every((arm) => settingsIn(arm).length === 0))
    return [];
  const variable = bindingOf(node);
  const literal =
    variable?.references.length === 1 ? (variable.declaration as ts.VariableDeclaration).initializer : node;
  if (literal && ts.isObjectLiteralExpression(literal))
    return literal.properties.flatMap((property): ReturnType<typeof settingsIn> => {
      if (ts.isSpreadAssignment(property)) return settingsIn(property.expression);
      const [name, value] = [nameOf(property), valueOfProperty(property)];
      return name === undefined
        ? [[undefined, literal]]
        : CARRIED.test(name) && value.getText() !== 'false'
          ? [[name, value]]
          : [];
    });
  return [[undefined, node]];
}

function optionFor(name: string | undefined, node: ts.Node, move: Move): Option {
  const value = relocate(node, move);
  if (isSimple(node) && [...value.swaps.values()].every(isSimple)) return { name, value };
  const statement = enclosingStatement(node);
  const isEarlier = statement.getSourceFile() === move.at.getSourceFile() && statement.pos < move.at.pos;
  // Above the transport, its own names all hold. The branch must then see the constant.
  if (isEarlier && ts.findAncestor(move.at, (each) => each === statement.parent) && !move.skipped.has(statement))
    return { name, value: { ...value, lost: undefined, swaps: new Map() }, sharedAbove: statement };
  const canShare =
    ts.isStatement(move.at) && enclosingFunction(node) === enclosingFunction(move.at) && value.swaps.size === 0;
  // A helper's setting cannot be shared with its caller, so it is read where each needs it.
  return canShare ? { name, value, sharedAbove: move.at } : { name, value };
}
