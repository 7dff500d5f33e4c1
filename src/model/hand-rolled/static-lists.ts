// The lists of a hand-rolled server that are the same for as long as it runs.
import { effectsOf } from '../effects.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import type { Model } from '../model.js';
import { bindingOf, isUse } from '../../analysis/syntax/scope.js';
import {
  calledName,
  contains,
  findAll,
  isAccess,
  isAwait,
  isFunction,
  isInvocation,
  nameOf,
  rootOf,
  unwrap,
  valueOfProperty,
  walk,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Value } from '../../analysis/flow/values.js';
import { type Endpoint, bodyOf } from './servers.js';

const FIELDS: Record<string, string> = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
};
const PURE = /^(?:map|flatMap|filter|concat|slice|join|keys|values|entries|freeze|from)$/;

export function staticLists(model: Model, endpoint: Endpoint): string[] {
  return Object.keys(FIELDS).filter((method) => {
    const body = bodyOf(endpoint, new RegExp(`^${method}$`));
    const fields = body
      .flatMap((part) => findAll(part, ts.isObjectLiteralElementLike))
      .filter((each) => nameOf(each) === FIELDS[method]);
    return (
      fields.length === 1 &&
      !ts.findAncestor(fields[0], (node) =>
        body.includes(node) ? 'quit' : ts.isIfStatement(node) || ts.isConditionalExpression(node),
      ) &&
      isConstant(model, valueOfProperty(fields[0]!), new Set())
    );
  });
}

function isConstant(model: Model, root: ts.Node, seen: Set<ts.Node>): boolean {
  if (seen.has(root)) return true;
  seen.add(root);
  let holds = true;
  walk(root, (node) => {
    // A tool's own function is not part of what is listed.
    if (isFunction(node) && !ts.isCallExpression(node.parent)) return false;
    if (ts.isTypeNode(node)) return false;
    if (isAwait(node) || node.kind === ts.SyntaxKind.ThisKeyword) holds = false;
    if (isInvocation(node) && (!PURE.test(calledName(node) ?? '') || model.flow.callees(node).length > 0))
      holds = false;
    if (ts.isIdentifier(node) && isUse(node)) holds &&= isConstantName(model, node, root, seen);
    return holds;
  });
  return holds;
}

function isConstantName(model: Model, use: ts.Identifier, root: ts.Node, seen: Set<ts.Node>): boolean {
  const binding = bindingOf(use);
  if (!binding) return /^(?:Object|Array|undefined)$/.test(use.text);
  if (contains(root, binding.declaration)) return true;
  return declarationsOf(model, use).every((declaration) => {
    if (ts.isFunctionDeclaration(declaration)) return !ts.isCallExpression(use.parent);
    if (!ts.isVariableDeclaration(declaration) || !declaration.initializer) return false;
    const isConst = (declaration.parent.flags & ts.NodeFlags.Const) !== 0;
    return isConst && !isChanged(model, use) && isConstant(model, declaration.initializer, seen);
  });
}

function isChanged(model: Model, use: ts.Node): boolean {
  const held = new Set<Value>(model.flow.values(use));
  for (const value of held)
    if (value.kind === 'object' || value.kind === 'array')
      for (const member of model.flow.memberOf(value, undefined)) held.add(member);
  const mutations = model.memo(isChanged, () =>
    [...model.flow.files]
      .flatMap((file) => [file, ...findAll(file, isFunction)])
      .flatMap((part) => effectsOf(model).bodyOf(part).plainMutations),
  );
  return mutations.some(({ node, target }) => {
    const inner = unwrap(target);
    const owner = ts.isCallExpression(node) || !isAccess(inner) ? inner : inner.expression;
    return [owner, rootOf(owner)].some((each) =>
      model.flow.values(each).some((value) => value.kind !== 'string' && held.has(value)),
    );
  });
}
