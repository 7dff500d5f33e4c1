// The call that serves one 2026 request, and the test that tells one.
import { outermost, receiverOf, unwrap } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { code, copyOf } from '../../../src/edit/code.js';
import { newName } from '../../../src/edit/new-name.js';
import { isSimple } from '../../../src/model/entries/relocation.js';
import { listChangesOf } from '../../../src/model/notifications/list-changes.js';
import { MENTIONS_CHANGES } from '../../../src/model/notifications/sends.js';
import { isSdk } from '../../../src/model/sdk.js';
import { callerOptions } from '../../support/serving-options.js';
import type { Branch, Decision, InPlace, Option } from '../decide/decision.js';
import { type Place, wordsFor } from './words.js';

export function takesWebRequest({ model }: Place, { dispatch }: Branch | InPlace): boolean {
  return isSdk(model.flow, receiverOf(dispatch), /^WebStandard/);
}

/** Without the body, the headers decide. */
export function eraTest(place: Place, decision: Branch | InPlace, hasBody = true): string {
  const [request, , body] = decision.request;
  const isRead =
    hasBody && body && !takesWebRequest(place, decision) && [body.node, ...body.swaps.values()].every(isSimple);
  const given = [request!, ...(isRead ? [body] : [])].map((each) => wordsFor(place, each));
  return `${place.draft.support(place.at, 'modern', 'isModernRequest')}(${given.join(', ')})`;
}

/** In place of the route's `handleRequest`. */
export function serveCall(place: Place, decision: Branch | InPlace, factory: string): string {
  const [request, second, body = 'undefined'] = decision.request.map((each) => wordsFor(place, each));
  const { context } = decision;
  const more = context && context.text !== request ? [entry('context', context.text)] : [];
  if (!takesWebRequest(place, decision)) return serveNode(place, decision, [request!, second!, body], factory, more);

  const given = decision.request[1];
  const literal = given && unwrap(given.node);
  const own =
    literal && ts.isObjectLiteralExpression(literal)
      ? literal.properties.map((each) => wordsFor(place, given, each))
      : given
        ? [`...${second}`]
        : [];
  const callee = place.draft.support(place.at, 'modern', 'serveModernRequest');
  return `${callee}(${[request, factory, ...optionsObject(place, decision, [...own, ...more])].join(', ')})`;
}

export function serveNode(
  place: Place,
  decision: Decision,
  request: string[],
  factory: string,
  more: string[] = [],
): string {
  const callee = place.draft.support(place.at, 'modern-node', 'serveModern');
  return `${callee}(${[...request, factory, ...optionsObject(place, decision, more)].join(', ')})`;
}

function optionsObject(place: Place, { options, connection }: Decision, more: string[]): string[] {
  const { model, draft, at } = place;
  const hasChanges =
    model.mentions(MENTIONS_CHANGES) ||
    model.mentions(/\bonSubscribe\b|\bshareChanges\(|mcp-stateless\/subscriptions/) ||
    listChangesOf(model).some(({ isRegistration }) => !isRegistration);
  // Without a session, a 2025 client had no stream on which to hear of changes.
  const listen =
    hasChanges && connection.hasSessions ? [entry('listen', draft.support(at, 'subscriptions', 'listen'))] : [];
  const entries = [
    ...options.map((each) => optionEntry(place, each)),
    ...more,
    ...callerOptions(model, draft, at, connection),
    ...listen,
  ];
  if (entries.length === 0) return [];
  return [
    entries.join().length < 60 ? `{ ${entries.join(', ')} }` : code(at)`{\n  ${entries.map((each) => `${each},`)}\n}`,
  ];
}

/** A value that takes work, such as a list of hosts, becomes one constant for both eras. */
function optionEntry(place: Place, { name, value, sharedAbove }: Option): string {
  if (!sharedAbove) return entry(name, wordsFor(place, value));
  const constant = newName(sharedAbove.parent, value.node, name ?? 'httpOptions');
  place.draft.addBefore(sharedAbove, code(sharedAbove)`const ${constant} = ${copyOf(value.node)};`);
  if (name === constant) place.draft.replace(value.node.parent, constant);
  else place.draft.replace(name ? value.node : outermost(value.node), constant);
  return entry(name, constant);
}

function entry(name: string | undefined, value: string): string {
  return name === undefined ? `...${value}` : name === value ? name : `${name}: ${value}`;
}
