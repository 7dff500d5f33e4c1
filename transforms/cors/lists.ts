// Finds the lists of request headers that a server allows browsers to send.
import type { Model } from '../../src/model/model.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { supportModuleOf } from '../../src/analysis/sources.js';
import {
  calledName,
  enclosingFunction,
  findAll,
  isAccess,
  isAssignment,
  isInvocation,
  nameOf,
  outermost,
  propertyNamed,
  receiverOf,
  unwrap,
  valueOfProperty,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export type Literal = ts.StringLiteralLike | ts.TemplateExpression | ts.ArrayLiteralExpression;

export interface HeaderList {
  /** The value of the header or of the option. */
  value: ts.Node;
  /** Where the names are written: one literal for each list that the value may be. */
  literals: { node: Literal; names: string[] }[];
  /** Whether the value may also be something that no literal decides. */
  isUntraced: boolean;
}

type Found = Omit<HeaderList, 'value'>;

const HEADER = /^access-control-allow-headers$/i;
const HEADER_LINE = /^access-control-allow-headers: *[\w*][\w*, -]*$/i;
const REQUESTED = /access-control-request-headers/i;
const MENTIONS_LIST = /access-control-allow-headers|allow(?:ed)?Headers|cors[^]*\b(?:additionalH|h)eaders\s*:/i;
/** Any list for MCP has one of these. */
const TELLTALE = /^(?:content-type|mcp-[\w-]+)$/;
const UNTRACED: Found = { literals: [], isUntraced: true };

/** CORS is often set up in a file that has nothing else to do with MCP, so all sources are searched. */
export function headerLists(model: Model): HeaderList[] {
  const { tree, sources } = model;
  return tree.workspace.sources
    .filter(
      (path) => !model.sources.isTest(path) && !supportModuleOf(path) && MENTIONS_LIST.test(tree.text(path) ?? ''),
    )
    .flatMap((path) => sources.file(tree, path) ?? [])
    .flatMap((file) => findAll(file, () => true))
    .flatMap((node): HeaderList[] => {
      const values = ts.isObjectLiteralElementLike(node) ? optionValue(node) : headerValues(node);
      return values.map((value) => ({
        value,
        ...(value === node && !HEADER_LINE.test(textOf(node)) ? UNTRACED : literalsOf(model, value, [])),
      }));
    });
}

/** `headers` is an older name of the option, and counts only among the options of CORS. */
function optionValue(property: ts.ObjectLiteralElementLike): ts.Node[] {
  const name = nameOf(property) ?? '';
  const { fileName, text } = property.getSourceFile();
  const holder = outermost(property.parent).parent;
  const owner = (isInvocation(holder) ? calledName(holder) : nameOf(holder)) ?? '';
  const isOption = /^allow(?:ed)?Headers$/.test(name)
    ? /cors/i.test(fileName + text)
    : /^(?:additionalH|h)eaders$/.test(name) && /^(?:enable)?cors(?:Options|Config)?$/i.test(owner);
  return isOption && !ts.isObjectLiteralExpression(valueOfProperty(property)) ? [valueOfProperty(property)] : [];
}

/** What the header is set to, from a place that names it. The name itself stands for a value that was not found. */
function headerValues(node: ts.Node): ts.Node[] {
  const text = textOf(node);
  if (HEADER.test(text)) return valuesBeside(node);
  return /access-control-allow-headers: /i.test(text) ? [node] : [];
}

function valuesBeside(name: ts.Node): ts.Node[] {
  const key = ts.isComputedPropertyName(name.parent) ? name.parent : outermost(name);
  const { parent } = key;
  if (ts.isVariableDeclaration(parent)) {
    const uses = bindingOf(parent.name)?.references ?? [];
    return uses.length > 0 ? uses.flatMap(valuesBeside) : [name];
  }
  if (ts.isPropertyAssignment(parent)) {
    const value = parent.name === key ? parent : propertyNamed(parent.parent, 'value');
    return [value ? valueOfProperty(value) : name];
  }
  if (isAccess(parent))
    return isAssignment(parent.parent) && parent.parent.left === parent ? [parent.parent.right] : [];
  const items: readonly ts.Expression[] = ts.isCallExpression(parent)
    ? parent.arguments
    : ts.isArrayLiteralExpression(parent)
      ? parent.elements
      : [];
  const next = items[items.indexOf(key as ts.Expression) + 1];
  // Anything else reads the header, or lists it among others.
  const isPair =
    next && (ts.isCallExpression(parent) || (items.length === 2 && !/^access-control-/i.test(textOf(next))));
  return isPair ? [next] : [];
}

function literalsOf(model: Model, value: ts.Node, seen: ts.Node[]): Found {
  const node = unwrap(value);
  if (seen.includes(node)) return UNTRACED;
  const next = (...parts: ts.Node[]): Found => {
    const found = parts.map((part) => literalsOf(model, part, [...seen, node]));
    return { literals: found.flatMap(({ literals }) => literals), isUntraced: found.some((each) => each.isUntraced) };
  };
  const own = (nodes: Literal[]): Found['literals'] =>
    nodes.map((each) => ({ node: each, names: namesIn(model, each) }));
  // An empty default beside an echo is no list.
  if (ts.isStringLiteralLike(node) && node.text === '' && seen.length > 0) return next();
  if (ts.isTemplateExpression(node) || ts.isStringLiteralLike(node))
    return { literals: own([node]), isUntraced: false };
  if (ts.isConditionalExpression(node)) return next(node.whenTrue, node.whenFalse);
  if (ts.isBinaryExpression(node) && /^(?:\|\||\?\?)$/.test(node.operatorToken.getText()))
    return next(node.left, node.right);
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken) {
    const last = next(node.right).literals.map((each) => ({
      ...each,
      names: [...namesIn(model, node.left), ...each.names],
    }));
    if (last.length > 0) return { literals: last, isUntraced: false };
  }
  const receiver = ts.isCallExpression(node) && /^(?:join|toString)$/.test(calledName(node) ?? '') && receiverOf(node);
  if (receiver) return next(receiver);
  const declaration = bindingOf(node)?.declaration;
  const isConstant =
    declaration && ts.isVariableDeclaration(declaration) && declaration.parent.flags & ts.NodeFlags.Const;
  if (isConstant && declaration.initializer) return next(declaration.initializer);
  if (ts.isArrayLiteralExpression(node) && !node.elements.every(ts.isSpreadElement))
    return { literals: own([node]), isUntraced: false };

  const traced = model.flow
    .values(node)
    .flatMap((each) => (each.kind === 'string' || each.kind === 'array' ? [each.node] : []));
  if (traced.length > 0 && !ts.isCallExpression(node) && !ts.isArrayLiteralExpression(node))
    return { literals: own(traced), isUntraced: false };
  // A value that is worked out: from a set, by a function, or by sifting what the browser asked for.
  const scope = REQUESTED.test((enclosingFunction(node) ?? node).getText()) ? (enclosingFunction(node) ?? node) : node;
  const drawnOn = own(listsUnder(model, scope)).filter(({ names }) => names.some((name) => TELLTALE.test(name)));
  const isEcho =
    REQUESTED.test(node.getText()) && !/\.(?:filter|every|some|test|match|replace)\(/.test(scope.getText());
  return { literals: drawnOn, isUntraced: drawnOn.length === 0 && !isEcho };
}

/** The lists that some code holds, or reaches through variables and the project's functions. */
function listsUnder({ flow }: Model, root: ts.Node): Literal[] {
  const lists = new Set<Literal>();
  const roots = new Set([root]);
  for (const each of roots) {
    walk(each, (node) => {
      const isArray = ts.isArrayLiteralExpression(node) && node.elements.some(ts.isStringLiteralLike);
      if (isArray || /^[\w-]+(?:, ?[\w-]+)+$/.test(textOf(node))) lists.add(node as Literal);
      const declaration = ts.isIdentifier(node) ? bindingOf(node)?.declaration : undefined;
      if (declaration && ts.isVariableDeclaration(declaration) && declaration.initializer)
        roots.add(declaration.initializer);
      if (!ts.isIdentifier(node) && !isAccess(node)) return !isArray;
      for (const value of flow.values(node)) {
        const isSet = value.kind === 'external' && value.path === 'Set()';
        const source = isSet ? value.site : /^(?:array|string)$/.test(value.kind) && 'node' in value && value.node;
        if (source) roots.add(source);
        if (value.kind === 'function' && each === root) roots.add(value.node);
      }
      return true;
    });
  }
  return [...lists];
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

function textOf(node: ts.Node): string {
  return ts.isStringLiteralLike(node) || ts.isTemplateLiteralToken(node) ? node.text : '';
}
