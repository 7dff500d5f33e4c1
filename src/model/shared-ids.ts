// The ids that a server gives to every caller who passes a check, as in `req.user = { id: 'api-user' }`.
import { calledName, enclosingFunction, findAll, isAssignment, nameOf } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { ID, PERSON } from '../support/requests/caller.js';
import type { Model } from './model.js';

const HOLDERS = [...PERSON, 'auth', 'extra'];

/** Such an id names nobody. One too many costs a caller no more than a handle when their token is refreshed. */
export function sharedIdsOf(model: Model, folder: string): string[] {
  const { flow, tree, sources } = model;
  const mentionsHolder = new RegExp(`\\b(?:${HOLDERS.join('|')})\\b`);
  const users = [...flow.files]
    .filter(({ fileName }) => tree.packageOf(fileName).folder === folder && !sources.isTest(fileName))
    .filter(({ text }) => mentionsHolder.test(text))
    .flatMap((file) => findAll(file, (node) => userIn(node) !== undefined).map((node) => userIn(node)!));
  const ids = users
    .flatMap((user) => [flow.values(user), ...[...ID, 'id', 'email', 'username'].map((key) => flow.members(user, key))])
    .map((values) => values.flatMap((each) => (each.kind === 'string' ? [each.node.text] : [])))
    // A choice among several is a table of real users.
    .flatMap((texts) => (texts.length === 1 ? texts : []));
  return [...new Set(ids)].sort();
}

/** The value that a node makes the caller's user, in one of the places where the support modules look for it. */
function userIn(node: ts.Node): ts.Node | undefined {
  if (isAssignment(node)) return HOLDERS.includes(nameOf(node.left) ?? '') ? node.right : undefined;
  if (ts.isPropertyAssignment(node))
    return HOLDERS.includes(nameOf(node) ?? '') && ts.isObjectLiteralExpression(node.initializer)
      ? node.initializer
      : undefined;
  if (ts.isVariableDeclaration(node))
    return PERSON.includes(nameOf(node) ?? '') && enclosingFunction(node) ? node.initializer : undefined;
  if (!ts.isCallExpression(node) || calledName(node) !== 'set') return undefined;
  const [key, value] = node.arguments;
  return key && ts.isStringLiteralLike(key) && HOLDERS.includes(key.text) ? value : undefined;
}
