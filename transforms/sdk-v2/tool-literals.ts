// Lists of tools that are written out in a handler, and have the SDK's type as they are.
import { nameOf, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

/** Beside another, a literal schema gains that one's keys as `undefined`, which is no JSON. So it must stand alone. */
export function isTypedTool(tool: ts.ObjectLiteralExpression): boolean {
  const isAlone = (tool.parent as ts.ArrayLiteralExpression).elements.length === 1;
  const keys = tool.properties.map(nameOf);
  const fits = (property: ts.ObjectLiteralElementLike): boolean => {
    const value = valueOfProperty(property);
    if (nameOf(property) === 'inputSchema') return isAlone && isObjectSchema(value);
    return /^(?:name|title|description)$/.test(nameOf(property) ?? '') && isText(value);
  };
  return keys.includes('name') && keys.includes('inputSchema') && tool.properties.every(fits);
}

function isObjectSchema(node: ts.Node): boolean {
  if (!ts.isObjectLiteralExpression(node) || !isJson(node)) return false;
  const members = new Map(node.properties.map((each) => [nameOf(each), valueOfProperty(each)]));
  const [type, properties, required] = ['type', 'properties', 'required'].map((key) => members.get(key));
  return (
    type?.getText().slice(1, -1) === 'object' &&
    (!properties || ts.isObjectLiteralExpression(properties)) &&
    (!required || (ts.isArrayLiteralExpression(required) && required.elements.every(isText)))
  );
}

function isJson(node: ts.Node): boolean {
  if (ts.isObjectLiteralExpression(node))
    return node.properties.every((each) => ts.isPropertyAssignment(each) && isJson(each.initializer));
  return ts.isArrayLiteralExpression(node) ? node.elements.every(isScalar) : isScalar(node);
}

function isScalar(node: ts.Node): boolean {
  return isText(node) || /^(?:-?\d[\d.]*|true|false|null)$/.test(node.getText());
}

function isText(node: ts.Node): boolean {
  if (ts.isBinaryExpression(node)) return node.operatorToken.kind === ts.SyntaxKind.PlusToken && isText(node.left);
  return ts.isStringLiteralLike(node) || ts.isTemplateExpression(node);
}
