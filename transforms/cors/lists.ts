// Finds the lists of request headers that a server allows browsers to send.
import type { Model } from '../../src/model/model.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isTestFile, supportModuleOf } from '../../src/analysis/sources.js';
import {
  calledName,
  findAll,
  isAccess,
  isAssignment,
  nameOf,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export type Literal = ts.StringLiteralLike | ts.TemplateExpression | ts.ArrayLiteralExpression;

export interface HeaderList {
  /** The value of the header or of the option. */
  value: ts.Node;
  /** Where the names are written: one literal for each list that the value may be. None if it cannot be traced. */
  literals: { node: Literal; names: string[] }[];
}

const HEADER = /^access-control-allow-headers$/i;
const OPTION = /^allow(?:ed)?Headers$/;
const MENTIONS_LIST = /access-control-allow-headers|allow(?:ed)?Headers/i;

/** CORS is often set up in a file that has nothing else to do with MCP, so all sources are searched. */
export function headerLists(model: Model): HeaderList[] {
  const { tree, sources } = model;
  return tree.workspace.sources
    .filter((path) => !isTestFile(path) && !supportModuleOf(path) && MENTIONS_LIST.test(tree.text(path) ?? ''))
    .flatMap((path) => sources.file(tree, path) ?? [])
    .flatMap((file) => findAll(file, () => true).flatMap((node) => listSetBy(node) ?? []))
    .map((value) => ({ value, literals: literalsOf(model, value) }));
}

function listSetBy(node: ts.Node): ts.Node | undefined {
  if (ts.isPropertyAssignment(node) || ts.isShorthandPropertyAssignment(node)) {
    const name = nameOf(node) ?? '';
    const isOption = OPTION.test(name) && /cors/i.test(node.getSourceFile().fileName + node.getSourceFile().text);
    return isOption || HEADER.test(name) ? valueOfProperty(node) : undefined;
  }
  if (isAssignment(node)) return isAccess(node.left) && HEADER.test(nameOf(node.left) ?? '') ? node.right : undefined;
  const [name, value] = ts.isCallExpression(node)
    ? node.arguments
    : ts.isArrayLiteralExpression(node)
      ? node.elements
      : [];
  const isPair = name && value && ts.isStringLiteralLike(name) && HEADER.test(name.text);
  return isPair && !/^access-control-/i.test((value as ts.StringLiteral).text ?? '') ? value : undefined;
}

function literalsOf(model: Model, value: ts.Node): HeaderList['literals'] {
  const node = unwrap(value);
  if (ts.isTemplateExpression(node)) return [{ node, names: namesIn(model, node) }];
  if (ts.isCallExpression(node) && calledName(node) === 'join') return literalsOf(model, receiverOf(node)!);
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken) {
    const last = literalsOf(model, node.right);
    return last.map((each) => ({ ...each, names: [...namesIn(model, node.left), ...each.names] }));
  }
  const traced = model.flow
    .values(node)
    .flatMap((each) => (each.kind === 'string' || each.kind === 'array' ? [each.node] : []));
  if (traced.length > 0) return traced.map((each) => ({ node: each, names: namesIn(model, each) }));
  const declaration = bindingOf(node)?.declaration;
  const initializer = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
  return initializer && initializer.end <= node.pos ? literalsOf(model, initializer) : [];
}

/** In lower case, with those of the constants that the expression draws on. */
function namesIn(model: Model, root: ts.Node): string[] {
  const texts = findAll(root, () => true).flatMap((node) => {
    if (ts.isTemplateLiteralToken(node)) return [node.text];
    return [...model.flow.values(node), ...model.flow.members(node, undefined)].flatMap((value) =>
      value.kind === 'string' ? [value.node.text] : [],
    );
  });
  return texts.flatMap((text) => text.toLowerCase().split(/[\s,]+/)).filter(Boolean);
}
