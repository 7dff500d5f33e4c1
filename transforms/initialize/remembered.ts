// `clientName = request.params.clientInfo.name`, and the later reads of that variable.
import { copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Model } from '../../src/model/model.js';
import { type Binding, assignmentsTo, bindingOf, scopeOf } from '../../src/analysis/syntax/scope.js';
import { sdkValues } from '../../src/model/sdk.js';
import {
  type FunctionNode,
  contains,
  enclosingFunction,
  hasModifier,
  isAccess,
  isAssignment,
  rootOf,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

interface Remembered {
  variable: Binding;
  declaration: ts.VariableDeclaration;
  reader: 'clientInfo' | 'clientCapabilities';
  /** The properties after that, such as `name`. */
  path: string[];
}

/** Replaces each read with a read of the request. False, with nothing changed, if the statements do anything more. */
export function inlineRemembered(
  model: Model,
  draft: Draft,
  handler: FunctionNode,
  statements: ts.Statement[],
  server: ts.Expression,
): boolean {
  const all = statements.map((statement) => rememberedBy(model, statement, handler, server));
  if (!all.every((each) => each !== undefined)) return false;
  for (const { variable, declaration, reader, path } of all) {
    for (const read of variable.references.filter((reference) => !contains(handler, reference))) {
      const value = [`${draft.support(read, 'client', reader)}(${server.getText()})`, ...path].join('?.');
      const fallback =
        declaration.initializer && declaration.initializer.getText() !== 'undefined'
          ? ` ?? ${copyOf(declaration.initializer)}`
          : '';
      const needsParentheses =
        fallback &&
        (isAccess(read.parent) || ts.isBinaryExpression(read.parent) || ts.isPrefixUnaryExpression(read.parent));
      draft.replace(read, needsParentheses ? `(${value}${fallback})` : value + fallback);
    }
    draft.remove(declaration.parent.parent);
  }
  return true;
}

function rememberedBy(
  model: Model,
  statement: ts.Statement,
  handler: FunctionNode,
  server: ts.Expression,
): Remembered | undefined {
  if (!ts.isExpressionStatement(statement) || !isAssignment(statement.expression)) return undefined;
  const { left, right, operatorToken } = statement.expression;
  const variable = bindingOf(left);
  const [source] = isAccess(unwrap(right))
    ? sdkValues(model.flow, right, /^Request\.params\.(?:clientInfo|capabilities)(?:\.\w+)*$/)
    : [];
  const declaration = variable?.declaration;
  if (!variable || !source || !declaration || !ts.isVariableDeclaration(declaration) || operatorToken.getText() !== '=')
    return undefined;

  const owner = bindingOf(rootOf(server));
  const isPlain =
    (declaration.parent as ts.VariableDeclarationList).declarations.length === 1 &&
    !hasModifier(declaration.parent.parent, ts.SyntaxKind.ExportKeyword);
  const seesServer = (read: ts.Node): boolean =>
    owner !== undefined &&
    contains(scopeOf(owner.declaration), read) &&
    enclosingFunction(read) !== enclosingFunction(declaration);
  const reads = variable.references.filter((reference) => reference !== left);
  // TypeScript narrows a variable, but not a call, so an optional value that is tested and then used must stay one.
  const isNarrowed =
    declaration.type !== undefined &&
    reads.some((read) => ts.isPropertyAccessExpression(read.parent) && !read.parent.questionDotToken);
  if (
    !isPlain ||
    isNarrowed ||
    assignmentsTo(variable).length > 1 ||
    !reads.every((read) => !contains(handler, read) && seesServer(read))
  )
    return undefined;
  const [, , field, ...path] = source.path.split('.');
  return { variable, declaration, reader: field === 'clientInfo' ? 'clientInfo' : 'clientCapabilities', path };
}
