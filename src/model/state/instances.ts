// Where a class is instantiated, and whether all clients share its instances.
import { lazyTarget } from '../../analysis/effects/effects.js';
import { connectionsOf } from '../entries/entries.js';
import { indexOf } from '../../analysis/flow/flow.js';
import type { Model } from '../model.js';
import { isReached, reachOf } from '../../analysis/effects/reach.js';
import { bindingOf, scopeOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  enclosingFunction,
  hasModifier,
  isAssignment,
  outermost,
  rootOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** The `new` expressions of a class and of its subclasses. */
export function makersOf(model: Model, owner: ts.ClassLikeDeclaration): ts.NewExpression[] {
  const family = [owner, ...model.flow.subclassesOf(owner)];
  return model
    .memo(makersOf, () => model.callsNamed(/./).filter(ts.isNewExpression))
    .filter((call) =>
      model.flow.values(call).some((value) => value.kind === 'instance' && family.includes(value.node)),
    );
}

/** `instance ??= new Logger()`, into a static field or a variable of the module. It runs once, whoever calls it. */
export function isSingleton(model: Model, maker: ts.NewExpression): boolean {
  const { parent } = outermost(maker);
  if (!isAssignment(parent) || !lazyTarget(model, maker)?.includes(parent.left.getText())) return false;
  const root = rootOf(parent.left);
  if (root.kind === ts.SyntaxKind.ThisKeyword)
    return hasModifier(enclosingFunction(maker) ?? maker, ts.SyntaxKind.StaticKeyword);
  const declaration = bindingOf(root)?.declaration;
  return (
    declaration !== undefined &&
    !ts.isElementAccessExpression(parent.left) &&
    (ts.isClassLike(declaration) || ts.isSourceFile(scopeOf(declaration)))
  );
}

/** Whether no instance of a class belongs to one client, even where a session's own objects refer to it. */
export function isSharedClass(model: Model, owner: ts.ClassLikeDeclaration): boolean {
  const makers = makersOf(model, owner);
  const isMadeOnce = (maker: ts.NewExpression): boolean =>
    isSingleton(model, maker) || (!ts.findAncestor(maker, isInstanceField) && !isReached(runsForClients(model), maker));
  return makers.length > 0 && makers.every(isMadeOnce);
}

/** The call graph does not go through the initializers of fields, so all of them count. */
function runsForClients(model: Model): Set<FunctionNode> {
  return model.memo(runsForClients, () => {
    const classes = [...model.flow.files].flatMap((file) => indexOf(file).classes);
    return reachOf(model, [
      ...connectionsOf(model).flatMap(({ setUp }) => [...setUp]),
      ...classes.flatMap(({ members }) => members.filter(isInstanceField)),
    ]);
  });
}

function isInstanceField(node: ts.Node): boolean {
  return ts.isPropertyDeclaration(node) && !hasModifier(node, ts.SyntaxKind.StaticKeyword);
}
