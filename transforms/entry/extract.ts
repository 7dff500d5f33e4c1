// Moves a server's construction and registrations into a function, and leaves state and other set-up outside it.
import { code, copyOf } from '../../src/edit/code.js';
import { type Draft, copyWithComments, startWithComments } from '../../src/edit/draft.js';
import { styleOf } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { freeBindings, freeName, isNameTaken } from '../../src/analysis/syntax/scope.js';
import type { SetUp } from '../../src/model/servers/set-up.js';
import {
  findAll,
  findOwn,
  isAwait,
  isFunction,
  isTypeScript,
  unwrap,
  unwrapAwait,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { narrowedIn } from './narrowed.js';

export function factoryName(file: ts.SourceFile): string {
  return ['createServer', 'buildServer'].find((name) => !isNameTaken(file, name)) ?? freeName(file, 'createMcpServer');
}

export function waits(nodes: readonly ts.Node[]): boolean {
  return nodes.some((node) => !isFunction(node) && findOwn(node, isAwait).length > 0);
}

/** Returns an expression for a function that builds the server, and one that calls it. */
export function extractFactory(
  model: Model,
  draft: Draft,
  { variable, declaration, statements }: SetUp,
): { factory: string; call: string } {
  const initializer = (variable.declaration as ts.VariableDeclaration).initializer!;
  const made = unwrap(initializer);
  const { hasConstants, assertions } = narrowedIn(statements);
  const isUsedElsewhere = variable.references.some(
    (use) => ts.findAncestor(use, isFunction) !== ts.findAncestor(declaration, isFunction),
  );
  const isShort =
    statements.length === 1 &&
    !initializer.getText().includes('\n') &&
    !isShadowed(initializer, variable.references) &&
    assertions.size === 0 &&
    !(hasConstants && isUsedElsewhere);
  if (isShort) {
    draft.remove(declaration);
    return {
      factory: asFactory(model, initializer),
      call: isAwait(initializer) ? `(${copyOf(initializer)})` : copyOf(initializer),
    };
  }

  const file = declaration.getSourceFile();
  const name = factoryName(file);
  const siblings = [...(declaration.parent as ts.Block).statements];
  const range = siblings.slice(siblings.indexOf(statements[0]!), siblings.indexOf(statements.at(-1)!) + 1);
  const isAsync = waits(statements);
  const typeName = isTypeScript(declaration) && ts.isNewExpression(made) ? made.expression.getText() : undefined;
  const type = typeName ? `: ${isAsync ? `Promise<${typeName}>` : typeName}` : '';
  const spaced = (statement: ts.Statement, index: number): string => {
    const hasGap = index > 0 && /\n\s*\n/.test(file.text.slice(statement.pos, statement.getStart()));
    return (hasGap ? '\n' : '') + copyWithComments(statement, statement === range[0], assertions);
  };
  const outside = range
    .filter((statement) => !statements.includes(statement))
    .map(spaced)
    .join('\n');
  const end = ts.getTrailingCommentRanges(file.text, range.at(-1)!.end)?.at(-1)?.end ?? range.at(-1)!.end;
  // Only an arrow keeps the `this` and `arguments` of the code around it, and what its checks have proved.
  const isArrow = hasConstants || statements.some((statement) => findAll(statement, refersToReceiver).length > 0);
  const prefix = isAsync ? 'async ' : '';
  const head = isArrow ? `const ${name} = ${prefix}()${type} =>` : `${prefix}function ${name}()${type}`;
  const factory = code(declaration)`
    ${head} {
      ${statements.map(spaced)}

      return ${variable.name};
    }${isArrow && styleOf(declaration).semicolons ? ';' : ''}
  `;
  draft.replaceRange(range[0]!, startWithComments(range[0]!), end, outside ? `${outside}\n\n${factory}` : factory);
  return { factory: name, call: isAsync ? `(await ${name}())` : `${name}()` };
}

function refersToReceiver(node: ts.Node): node is ts.Node {
  return (
    node.kind === ts.SyntaxKind.ThisKeyword ||
    node.kind === ts.SyntaxKind.SuperKeyword ||
    (ts.isIdentifier(node) &&
      node.text === 'arguments' &&
      !ts.isPropertyAccessExpression(node.parent) &&
      !ts.isBindingElement(node.parent))
  );
}

/** Whether a name in an expression might mean something else at one of the places that it would move to. */
function isShadowed(expression: ts.Node, places: ts.Node[]): boolean {
  const names = [...freeBindings(expression)].map(({ name }) => name);
  const scopes = places
    .flatMap((place) => ts.findAncestor(place, isFunction) ?? [])
    .filter((fn) => fn !== ts.findAncestor(expression, isFunction));
  return scopes.some(
    (fn) =>
      findOwn(
        fn,
        (node) =>
          (ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isBindingElement(node)) &&
          names.includes(node.name.getText()),
      ).length > 0,
  );
}

/** `createServer` for `createServer()`, and otherwise an arrow. */
export function asFactory(model: Model, expression: ts.Node, text = copyOf(unwrapAwait(expression))): string {
  const node = unwrapAwait(expression);
  const isBare =
    ts.isCallExpression(node) &&
    ts.isIdentifier(node.expression) &&
    node.arguments.length === 0 &&
    model.flow.callees(node).every(({ parameters }) => parameters.length === 0);
  return isBare && text === node.getText()
    ? node.expression.getText()
    : `${waits([node]) ? 'async ' : ''}() => ${text}`;
}
