// State that a route looks up by the session id and leaves where its handlers find it. The route has no handle yet.
import type { Report } from '../../src/edit/report.js';
import { mutationsIn } from '../../src/analysis/effects/effects.js';
import { indexOf } from '../../src/analysis/flow/flow.js';
import type { Model } from '../../src/model/model.js';
import { mutatedBy } from '../../src/analysis/effects/places.js';
import { isReached } from '../../src/analysis/effects/reach.js';
import { assignmentsTo, bindingOf, freeBindings, scopeOf } from '../../src/analysis/syntax/scope.js';
import { isTransport, isTransportTable } from '../../src/model/state/sessions.js';
import { type KeyedUse, keyedUseAt } from '../../src/model/state/stashes.js';
import {
  type FunctionNode,
  calledName,
  findOwn,
  isInvocation,
  outermost,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isAsyncStorage } from '../../src/analysis/flow/values.js';
import { notConverted } from './rules.js';

type Reach = ReadonlySet<FunctionNode>;

interface HandOver {
  value: ts.Expression;
  /** The expressions by which handlers get it. */
  reads: ts.Node[];
}

export function handedOverState(model: Model, reach: Reach): Report[] {
  const isChanged = ({ reads }: HandOver): boolean =>
    mutationsIn(model, reach).some((each) => reads.some((read) => mutatedBy(model, each, reach).through.has(read)));
  // A new client's request brings its own credentials, but nothing brings what handlers have changed.
  const isLost = (use: KeyedUse, handOver: HandOver): boolean =>
    (!isTransportTable(model, use.container) && !fallsBackToRequest(use.node)) || isChanged(handOver);
  return [...inAsyncStorage(model, reach), ...inVariables(model, reach)]
    .filter(({ value, reads }) => reads.length > 0 && !isReached(reach, value))
    .flatMap((handOver) => lookUpsBehind(model, handOver.value).filter((use) => isLost(use, handOver)))
    .map(({ node }) =>
      notConverted(
        node,
        'the route looks it up before the handle is known',
        'Hand over the session id alone, and look the state up in the handlers.',
      ),
    );
}

function inAsyncStorage(model: Model, reach: Reach): HandOver[] {
  const storagesOf = (call: ts.CallExpression | ts.NewExpression): unknown[] =>
    receiverOf(call) ? model.flow.values(receiverOf(call)!).filter(isAsyncStorage) : [];
  const reads = model.callsNamed(/^getStore$/).filter((call) => isReached(reach, call));
  return (reads.length > 0 ? model.callsNamed(/^(?:run|enterWith)$/) : []).flatMap((call) => {
    const [value] = call.arguments ?? [];
    const own = reads.filter((read) => storagesOf(read).some((storage) => storagesOf(call).includes(storage)));
    return value ? [{ value, reads: own }] : [];
  });
}

function inVariables(model: Model, reach: Reach): HandOver[] {
  return [...model.flow.files]
    .flatMap((file) => indexOf(file).assignments)
    .flatMap(({ left, right }) => {
      const binding = bindingOf(left);
      if (!binding || !ts.isSourceFile(scopeOf(binding.declaration))) return [];
      return [{ value: right, reads: binding.references.filter((use) => isReached(reach, use)) }];
    });
}

/** The reads by session id that a value is made from, through local variables and helpers. */
function lookUpsBehind(model: Model, value: ts.Node): KeyedUse[] {
  const parts = new Set([value]);
  for (const part of parts) {
    for (const binding of freeBindings(part)) {
      const { declaration } = binding;
      const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
      if (!ts.isVariableDeclaration(root) || ts.isSourceFile(scopeOf(declaration))) continue;
      if (root.initializer) parts.add(root.initializer);
      for (const { right } of assignmentsTo(binding)) parts.add(right);
    }
    for (const fn of findOwn(part, isInvocation).flatMap((call) => model.flow.callees(call)))
      for (const result of model.flow.returned(fn)) parts.add(result);
  }
  const isRead = (node: ts.Node): boolean =>
    ts.isElementAccessExpression(node) || (ts.isCallExpression(node) && calledName(node) === 'get');
  return [...new Set([...parts].flatMap((part) => findOwn(part, isRead)))]
    .filter((node) => !isTransport(model, node))
    .flatMap((node) => keyedUseAt(model, node) ?? [])
    .filter(({ byObject }) => !byObject);
}

/** `tokens.get(id) ?? req.headers.authorization`, in either order. */
function fallsBackToRequest(lookUp: ts.Node): boolean {
  const choice = ts.findAncestor(outermost(lookUp).parent, (node) =>
    ts.isStatement(node) ? 'quit' : ts.isBinaryExpression(node) && /^(?:\?\?|\|\|)$/.test(node.operatorToken.getText()),
  ) as ts.BinaryExpression | undefined;
  const other = choice && (lookUp.end <= choice.left.end ? choice.right : choice.left);
  return other !== undefined && [...freeBindings(other)].some((each) => !ts.isSourceFile(scopeOf(each.declaration)));
}
