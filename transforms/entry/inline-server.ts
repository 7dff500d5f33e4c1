// A server that is written out inside its route moves to a function, which both eras then call.
import { code } from '../../src/edit/code.js';
import { type Draft, copyWithComments } from '../../src/edit/draft.js';
import type { Model } from '../../src/model/model.js';
import { declaredBindings, freeBindings, isVisibleAt } from '../../src/analysis/syntax/scope.js';
import { serversOf } from '../../src/model/servers/servers.js';
import { contains, enclosingFunction, enclosingStatement, isTypeScript } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { factoryName, waits } from './extract.js';

/** Returns the function's name, or undefined if the statements only call a factory or cannot leave the route. */
export function hoistInlineServer(
  model: Model,
  draft: Draft,
  statements: ts.Statement[],
  branch: ts.Node,
): string | undefined {
  const construction = serversOf(model).find(({ site }) => statements.some((each) => contains(each, site)))?.site;
  const first = construction && statements.find((each) => contains(each, construction));
  const [variable] = first ? declaredBindings(first) : [];
  const others = statements.flatMap(declaredBindings).filter((each) => each !== variable);
  if (
    !construction ||
    !ts.isNewExpression(construction) ||
    !first ||
    !variable ||
    !ts.isVariableStatement(first) ||
    first.getSourceFile() !== branch.getSourceFile()
  )
    return undefined;
  const isInside = (node: ts.Node): boolean => statements.some((statement) => contains(statement, node));
  if (others.some(({ references }) => !references.every(isInside)) || waits(statements)) return undefined;

  const needed = statements
    .flatMap((statement) => [...freeBindings(statement)])
    .filter(({ declaration }) => !isInside(declaration));
  const usesThis = statements.some((statement) => /\bthis\./.test(statement.getText()));
  const outside = enclosingStatement(enclosingFunction(first)!);
  const places = [
    ...(usesThis || ts.isClassDeclaration(outside) ? [] : [outside]),
    ...(ts.isStatement(branch) && !ts.isBlock(branch) && contains(branch.parent, first) ? [branch] : []),
  ];
  const place = places.find((at) =>
    needed.every(
      (binding) =>
        isVisibleAt(binding, at) ||
        (at === outside && ts.isSourceFile(at.parent) && !enclosingFunction(binding.declaration.name!)),
    ),
  );
  if (!place) return undefined;

  const [name, write] = [factoryName(first.getSourceFile()), code(first)];
  const type = isTypeScript(first) ? `: ${construction.expression.getText()}` : '';
  const body = write`{\n  ${statements.map((statement) => copyWithComments(statement))}\n  return ${variable.name};\n}`;
  draft.addBefore(
    place,
    `${place === outside ? `function ${name}()${type} ${body}` : write`const ${name} = ()${type} => ${body};`}\n`,
  );
  draft.replace(first, write`const ${variable.name} = ${name}();`);
  for (const statement of statements.filter((each) => each !== first)) draft.remove(statement);
  return name;
}
