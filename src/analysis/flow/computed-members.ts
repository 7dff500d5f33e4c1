// What `owner[key]` may be, when the key is worked out as the server runs.
import { assignmentsThroughThis, basesOf, fieldsOf, memberOf, overridesOf } from './evaluate-member.js';
import type { Flow } from './flow.js';
import { assignmentsTo, bindingOf } from '../syntax/scope.js';
import { nameOf, unwrap } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Value } from './values.js';

export function computedMembers(flow: Flow, access: ts.ElementAccessExpression): Value[] {
  return flow.values(access.expression).flatMap((owner) => {
    if (owner.kind !== 'instance') return memberOf(flow, owner, undefined);
    const pattern = new RegExp(`^${patternOf(access.argumentExpression)}$`);
    const named = [...memberNames(flow, owner.node)]
      .filter((name) => pattern.test(name))
      .flatMap((name) => [...memberOf(flow, owner, name), ...overridesOf(flow, owner.node, name)]);
    return [...named, ...flow.storedIn(owner, undefined)];
  });
}

/** The fixed parts of a key such as `${name}Tool` or 'on' + name, as the source of a regular expression. */
function patternOf(key: ts.Node, depth = 0): string {
  const node = unwrap(key);
  const fixed = ({ text }: { text: string }): string => text.replace(/\W/g, '.');
  if (ts.isStringLiteralLike(node)) return fixed(node);
  if (ts.isTemplateExpression(node))
    return [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(fixed).join('.*');
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken)
    return patternOf(node.left, depth) + patternOf(node.right, depth);
  const binding = depth === 0 ? bindingOf(node) : undefined;
  const source = binding && ts.isVariableDeclaration(binding.declaration) && binding.declaration.initializer;
  return source && assignmentsTo(binding).length === 0 ? patternOf(source, depth + 1) : '.*';
}

/** The names that an instance may have: its own class's, its bases' and its subclasses'. */
function memberNames(flow: Flow, node: ts.ClassLikeDeclaration): Set<string> {
  const [above, below] = [new Set([node]), new Set([node])];
  for (const each of above)
    for (const base of basesOf(flow, each, true)) if (base.kind === 'class') above.add(base.node);
  for (const each of below) for (const subclass of flow.subclassesOf(each)) below.add(subclass);
  const names = [...above, ...below].flatMap((each) => [
    ...fieldsOf(each).map(nameOf),
    ...assignmentsThroughThis(each).keys(),
  ]);
  return new Set(names.filter((name) => name !== undefined));
}
