// The function that gives a 2026 request its server. Statements that both eras need are moved, never copied.
import { assignmentsTo, bindingOf, freeBindings, freeName } from '../../../src/analysis/syntax/scope.js';
import {
  enclosingFunction,
  findOwn,
  isAwait,
  isFunction,
  isTypeScript,
  outermost,
  rootOf,
  unwrap,
  unwrapAwait,
} from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { code, copyOf } from '../../../src/edit/code.js';
import { copyWithComments, startWithComments } from '../../../src/edit/draft.js';
import { newName } from '../../../src/edit/new-name.js';
import { endsProcessWithStream } from '../../../src/model/entries/plumbing.js';
import { assignedHooks } from '../../../src/model/servers/hooks.js';
import { type Build, isNarrowed } from '../../../src/model/entries/server-build.js';
import { isWorthReusing } from '../../support/serving-options.js';
import type { Decision, Filing } from '../decide/decision.js';
import { mayRefuse } from '../decide/session.js';
import { type Place, wordsFor } from './words.js';

export interface Factory {
  /** A statement that builds the server in the route, whose `catch` or error handler may make a refusal of a failure. */
  before?: string;
  text: string;
}

export function factoryFor(
  place: Place,
  { build, connection, filing }: Decision,
  isShared: boolean,
  takesLines = ts.isStatement(place.at),
): Factory {
  const { model, draft, at } = place;
  let server = build.moved
    ? movedCall(place, build)
    : wordsFor(place, build.server) + (build.server.swaps.size === 0 ? assertion(build.server.node) : '');
  let before: string | undefined;
  const isBuiltInRoute = takesLines && connection.buildsServer && !isWorthReusing(model, connection);
  if ((isBuiltInRoute && mayRefuse(model, build) && /[()]/.test(server)) || (takesLines && isNarrowed(build.code))) {
    const name = freeName(at.getSourceFile(), 'server');
    [before, server] = [code(at)`const ${name} = ${server};`, name];
  }
  if (isShared) {
    const exits = assignedHooks(model, 'onclose').some(({ node }) => endsProcessWithStream(model, node));
    server = `${draft.support(at, 'per-connection', 'newConnection')}(${server}${exits ? ', { onclose: false }' : ''})`;
    if (exits)
      draft.notes.push('`onclose` still ends the process when an SSE client leaves. A 2026 client never ends it.');
  }
  if (filing) {
    const once = model.mentions(/perRequest: true/) ? '' : ', { once: true }';
    server = `${draft.support(at, 'state', 'withSessionData')}(${server}, ${moveFiling(place, filing)}${once})`;
  }
  // The handler awaits what the factory returns.
  const result = server.replace(/^(?:await|yield) |^\((?:await|yield) ([^]*)\)$/, '$1');
  const [, bare] = /^([\w$]+)\(\)$/.exec(result) ?? [];
  if (bare && takesNothing(place, build)) return { before, text: bare };
  return { before, text: `${/\bawait\b/.test(result) ? 'async ' : ''}() => ${result}` };
}

function takesNothing({ model }: Place, { server, moved }: Build): boolean {
  const calls = [server.node, ...server.swaps.values()].map(unwrapAwait).filter(ts.isCallExpression);
  return (
    moved !== undefined ||
    calls.flatMap((call) => model.flow.callees(call)).every(({ parameters }) => parameters.length === 0)
  );
}

/** TypeScript forgets, inside a function, that a variable which may be empty has been set. */
function assertion(server: ts.Node): string {
  const binding = bindingOf(server);
  const type = binding && (binding.declaration as ts.VariableDeclaration).type?.getText();
  const isSetLater = binding && assignmentsTo(binding).length > 0;
  return isSetLater && /\b(?:undefined|null)\b/.test(type ?? '') ? '!' : '';
}

/** Moves the statements that build the server into a function, and returns a call of it. */
function movedCall({ draft, at }: Place, { server, moved }: Build): string {
  const { variable, statements, isLocal } = moved!;
  const file = at.getSourceFile();
  const name = newName(
    isLocal ? at.parent : file,
    variable.declaration,
    'createServer',
    'buildServer',
    'createMcpServer',
  );
  const definition = ts.findAncestor(variable.declaration, ts.isVariableStatement)!;
  const made = unwrap((variable.declaration as ts.VariableDeclaration).initializer ?? definition);
  const isAsync = statements.some((each) => !isFunction(each) && findOwn(each, isAwait).length > 0);
  const typeName = isTypeScript(at) && ts.isNewExpression(made) ? made.expression.getText() : undefined;
  const type = typeName ? `: ${isAsync ? `Promise<${typeName}>` : typeName}` : '';

  const write = code(at);
  const lines = statements.map((each, index) => {
    const hasGap = index > 0 && /\n\s*\n/.test(file.text.slice(each.pos, each.getStart()));
    return (hasGap ? '\n' : '') + copyWithComments(each);
  });
  const body = write`{\n  ${lines}\n  return ${variable.name};\n}`;
  const prefix = isAsync ? 'async ' : '';
  // Only an arrow keeps `this`, and what TypeScript has learnt of the constants around it.
  const usesConstants = statements.some((each) =>
    [...freeBindings(each)].some(
      ({ declaration }) => ts.isVariableDeclaration(declaration) && !enclosingFunction(declaration),
    ),
  );
  const isArrow = isLocal || (isTypeScript(at) && usesConstants);
  const text = isArrow
    ? write`const ${name} = ${prefix}()${type} => ${body};`
    : `${prefix}function ${name}()${type} ${body}`;
  draft.addBefore(isLocal ? at : ts.findAncestor(definition, ({ parent }) => ts.isSourceFile(parent))!, `${text}\n`);

  const call = isAsync ? `await ${name}()` : `${name}()`;
  for (const statement of statements) if (statement !== definition) draft.remove(statement);
  draft.replaceRange(
    definition,
    startWithComments(definition),
    definition.end,
    write`const ${variable.name} = ${call};`,
  );
  const root = rootOf(server.node);
  return copyOf(server.node, new Map([[root, root === server.node || !isAsync ? call : `(${call})`]]));
}

/** Moves the statements that file a session's credentials into a function, and returns its name. */
function moveFiling({ draft, at }: Place, { statements, ids }: Filing): string {
  const write = code(at);
  const name = newName(at.parent, statements[0]!, 'fileSession');
  const id = ids.every((each) => ts.isIdentifier(each) && each.text === ids[0]!.getText())
    ? ids[0]!.getText()
    : freeName(at.getSourceFile(), 'key');
  const swaps = new Map(ids.map((each) => [each, id]));
  const lines = statements.map((each) =>
    ts.isStatement(each) ? copyWithComments(each, true, swaps) : write`${copyOf(each, swaps)};`,
  );
  const isAsync = statements.some((each) => findOwn(each, isAwait).length > 0);
  const head = `${isAsync ? 'async ' : ''}(${id}${isTypeScript(at) ? `: string): ${isAsync ? 'Promise<void>' : 'void'}` : ')'}`;
  draft.addBefore(at, `${write`const ${name} = ${head} => {\n  ${lines}\n};`}\n`);

  const [first, ...rest] = statements as [ts.Node];
  const call = `${isAsync ? 'await ' : ''}${name}(${copyOf(outermost(ids[0]!))})`;
  draft.replaceRange(
    first,
    ts.isStatement(first) ? startWithComments(first) : first.getStart(),
    first.end,
    ts.isStatement(first) ? write`${call};` : call,
  );
  for (const statement of rest) draft.remove(statement);
  return name;
}
