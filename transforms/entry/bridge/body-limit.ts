// The bridge reads a body before the server's own parser does, so it must allow what that allows.
import { calledName, findAll, nameOf, unwrap } from '../../../src/analysis/syntax/syntax.js';
import { bindingOf } from '../../../src/analysis/syntax/scope.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';

const MIB = 1024 * 1024;
const DEFAULT_MIB = 4;
/** For a limit that is not a constant, or that is none. A string cannot be much longer. */
const MOST_MIB = 256;

/** In MiB. Undefined if no limit in these files is above the bridge's default. */
export function bodyLimitIn(files: ts.SourceFile[]): number | undefined {
  const limits = files
    .filter(({ text }) => /limit|maxRequestBodySize/i.test(text))
    .flatMap((file) => findAll(file, (node) => ts.isPropertyAssignment(node) || ts.isShorthandPropertyAssignment(node)))
    .filter(isBodyLimit)
    .map((property) =>
      bytesOf((property as ts.PropertyAssignment).initializer ?? (property as ts.ShorthandPropertyAssignment).name),
    );
  const mib = Math.min(MOST_MIB, Math.ceil(Math.max(0, ...limits.map((each) => each || Infinity)) / MIB));
  return mib > DEFAULT_MIB ? mib : undefined;
}

function isBodyLimit(property: ts.Node): boolean {
  const [name, call] = [nameOf(property) ?? '', property.parent.parent];
  const isParser =
    ts.isCallExpression(call) && /^(?:json|raw|text|bodyParser|getRawBody|useBodyParser)$/.test(calledName(call) ?? '');
  return /^(?:maxRequestBodySize|bodyLimit|jsonLimit)$/.test(name) || (name === 'limit' && isParser);
}

/** NaN unless it is a constant. */
function bytesOf(expression: ts.Node, depth = 0): number {
  const node = unwrap(expression);
  if (ts.isNumericLiteral(node)) return Number(node.text);
  if (ts.isStringLiteralLike(node)) {
    const [, count, unit = ''] = /^([\d.]+) *([kmg]?)b?$/.exec(node.text.toLowerCase()) ?? [];
    return Number(count) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit);
  }
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.AsteriskToken)
    return bytesOf(node.left, depth) * bytesOf(node.right, depth);
  const declaration = ts.isIdentifier(node) && depth < 5 ? bindingOf(node)?.declaration : undefined;
  const isConstant =
    declaration && ts.isVariableDeclaration(declaration) && declaration.parent.flags & ts.NodeFlags.Const;
  return isConstant && declaration.initializer ? bytesOf(declaration.initializer, depth + 1) : NaN;
}
