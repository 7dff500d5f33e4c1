// `server.connect(new StdioServerTransport())` becomes `serveStdio(factory)`.
import { copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { setHookThrough } from '../../src/edit/install.js';
import type { Connection } from '../../src/model/entries/entries.js';
import { assignedHooks } from '../../src/model/servers/hooks.js';
import type { Model } from '../../src/model/model.js';
import { chainEnd } from '../../src/model/asks/promises.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { serversAt } from '../../src/model/servers/servers.js';
import { isAwait, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Factory } from './factories.js';

export const STDIO = '@modelcontextprotocol/server/stdio';

/** `isOneOfSeveral` is for a call that may be given an HTTP transport too. */
export function openStdio(
  model: Model,
  draft: Draft,
  connection: Connection,
  factory: Factory,
  isOneOfSeveral: boolean,
): void {
  const { call, servers } = connection;
  const transport = transportOption(model, draft, call, isOneOfSeveral, factory);
  // A factory runs when the client arrives, and without `onerror` its failure would be silent.
  const options = [
    ...(transport ? [transport === 'transport' ? transport : `transport: ${transport}`] : []),
    ...(factory.call ? ['onerror: console.error'] : []),
  ];
  const serve = `${draft.import(call, 'serveStdio', STDIO)}(${factory.text(call)}${options.length > 0 ? `, { ${options.join(', ')} }` : ''})`;

  const chain = chainEnd(call);
  const whole = isAwait(chain.parent) ? chain.parent : chain;
  if (isOneOfSeveral) {
    const test = `${call.arguments[0]!.getText()} instanceof ${draft.import(call, 'StdioServerTransport', STDIO)}`;
    draft.wrap(call, `(${test} ? Promise.resolve(void ${serve}) : `, ')');
  } else if (
    ts.isExpressionStatement(whole.parent) &&
    !/\.(?:then|finally)\(/.test(chain.getText().slice(call.getWidth()))
  ) {
    draft.replace(whole, factory.closedAs ? `const ${factory.closedAs} = ${serve}` : serve);
  } else draft.replace(call, `Promise.resolve(void ${serve})`);

  for (const hook of assignedHooks(model, 'onclose')) {
    if (serversAt(model, hook.server).some((each) => servers.includes(each)))
      setHookThrough(draft, hook, 'connection', 'onDisconnect');
  }
}

/** Nothing for a plain transport, which `serveStdio` makes itself. */
function transportOption(
  model: Model,
  draft: Draft,
  call: ts.CallExpression,
  isOneOfSeveral: boolean,
  { copied }: Factory,
): string | undefined {
  const argument = unwrap(call.arguments[0]!);
  const variable = bindingOf(argument);
  const declaration = variable && ts.isVariableDeclaration(variable.declaration) ? variable.declaration : undefined;
  const source = declaration?.initializer ?? argument;
  const isOnlyConnected =
    !variable ||
    (declaration &&
      variable.references.length === 1 &&
      (declaration.parent as ts.VariableDeclarationList).declarations.length === 1);
  const wasCopied = declaration && copied && copied.pos < declaration.pos && declaration.pos < copied.end;
  const isPlain =
    !isOneOfSeveral &&
    !wasCopied &&
    isOnlyConnected &&
    ts.isNewExpression(source) &&
    !source.arguments?.length &&
    model.flow.values(source).every(({ kind }) => kind === 'external');
  if (isPlain && declaration) draft.remove(declaration.parent.parent);

  let text = isPlain ? undefined : copyOf(argument);
  if (text && !isOnlyConnected && model.mentions(/\.on(?:message|close|error)\s*=/))
    text = `${draft.support(call, 'connection', 'keepingHooks')}(${text})`;
  return model.mentions(/\bonSubscribe\b/)
    ? `${draft.support(call, 'stdio-subscriptions', 'listeningStdio')}(${text ?? ''})`
    : text;
}
