// `server.connect(new StdioServerTransport())` becomes `connectStdio(server)`. Start-up stays where it is.
import { bindingOf } from '../../../src/analysis/syntax/scope.js';
import { receiverOf, unwrap } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { copyOf } from '../../../src/edit/code.js';
import type { Draft } from '../../../src/edit/draft.js';
import { type Connection, connectionsOf } from '../../../src/model/entries/entries.js';
import { ownTransportsAt } from '../../../src/model/entries/own-transports.js';
import type { Model } from '../../../src/model/model.js';

const STDIO = '@modelcontextprotocol/server/stdio';

/** `isShared` says that the server is a stand-in, which `perConnection` has made. */
export function openStdio(model: Model, draft: Draft, { call }: Connection, isShared: boolean): void {
  const [receiver, argument] = [receiverOf(call)!, call.arguments[0]!];
  // One call may be given an HTTP transport too.
  const isOneOfSeveral =
    connectionsOf(model).filter((each) => each.call === call).length > 1 || ownTransportsAt(model, call).length > 0;
  const transport = transportOption(model, draft, argument, isOneOfSeveral);
  const options = transport ? `, { ${transport === 'transport' ? transport : `transport: ${transport}`} }` : '';
  const opening = `${draft.support(call, 'connect-stdio', 'connectStdio')}(${isShared ? `${draft.support(call, 'per-connection', 'newConnection')}(` : ''}`;
  const closing = `${isShared ? ')' : ''}${options})`;

  if (isOneOfSeveral) {
    const test = `${copyOf(argument)} instanceof ${draft.import(call, 'StdioServerTransport', STDIO)}`;
    return draft.wrap(call, `(${test} ? ${opening}${copyOf(receiver)}${closing} : `, ')');
  }
  // The receiver stays in place, since it may be the expression that makes the server.
  draft.wrap(receiver, opening, '');
  draft.replaceRange(call, receiver.end, call.end, closing);
}

/** Nothing for a plain transport, which `connectStdio` makes itself. */
function transportOption(model: Model, draft: Draft, given: ts.Node, isOneOfSeveral: boolean): string | undefined {
  const argument = unwrap(given);
  const variable = bindingOf(argument);
  const declaration = variable && ts.isVariableDeclaration(variable.declaration) ? variable.declaration : undefined;
  const source = declaration?.initializer ?? argument;
  const statement = declaration?.parent.parent;
  const isAlone =
    statement &&
    ts.isVariableStatement(statement) &&
    !statement.modifiers &&
    statement.declarationList.declarations.length === 1;
  const isPlain =
    !isOneOfSeveral &&
    (!variable || (isAlone && variable.references.length === 1)) &&
    ts.isNewExpression(source) &&
    !source.arguments?.length &&
    model.flow.values(source).every(({ kind }) => kind === 'external');
  if (isPlain && statement) {
    // A comment above the transport and the call, such as "Start the server", is about both.
    const next = ts.findAncestor(given, (each) => each.parent === statement.parent);
    const isOnNextLine =
      next?.pos === statement.end &&
      /^[ \t]*\r?\n[ \t]*$/.test(next.getFullText().slice(0, next.getLeadingTriviaWidth()));
    draft.remove(statement, { keepsComments: isOnNextLine });
  }

  const text = isPlain ? undefined : copyOf(given);
  return model.mentions(/\bonSubscribe\b/)
    ? `${draft.support(given, 'stdio-subscriptions', 'listeningStdio')}(${text ?? ''})`
    : text;
}
