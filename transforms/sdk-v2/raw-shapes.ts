// SDK 2 still takes raw shapes of zod 4, through a second overload. These are the calls whose types it would not fit.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { isAccess, isFunction, nameOf, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { declaredType, membersOfType, resolveType, typeDeclarationOf } from './declared-types.js';
import { tagsIn } from './result-types.js';

/** Undefined when the value cannot be traced, or may be either. */
export function formOf(flow: Flow, node: ts.Node): 'shape' | 'schema' | undefined {
  if (isAccess(node) && nameOf(node) === 'shape') return 'shape';
  const forms = new Set(
    flow.values(node).map((value) => {
      if (value.kind !== 'external') return value.kind === 'object' ? 'shape' : undefined;
      return value.path.endsWith('.shape')
        ? 'shape'
        : value.module.startsWith('zod') && value.path.endsWith('()')
          ? 'schema'
          : undefined;
    }),
  );
  return forms.size === 1 ? [...forms][0] : undefined;
}

/** A schema of zod that is sure to be no object: a union, a record or a pipe. */
export function isNoObject(flow: Flow, schema: ts.Node): boolean {
  const NO_OBJECT =
    /^(?:z\.)?(?:union|discriminatedUnion|intersection|record|preprocess|lazy|any|unknown)\(\)(?:\.\w+\(\))*$|\.(?:transform|pipe|or|and|optional|default)\(\)(?:\.(?:describe|meta|refine|superRefine)\(\))*$/;
  const values = flow.values(schema);
  return (
    values.length > 0 &&
    values.every((each) => each.kind === 'external' && each.module.startsWith('zod') && NO_OBJECT.test(each.path))
  );
}

/** A type parameter or a general shape type. */
export function isLooseType(flow: Flow, type: ts.TypeNode | undefined): boolean {
  const resolved = type && resolveType(flow, type);
  if (resolved && ts.isUnionTypeNode(resolved)) return resolved.types.some((part) => isLooseType(flow, part));
  if (!resolved || !ts.isTypeReferenceNode(resolved)) return false;
  const declaration = typeDeclarationOf(flow, resolved.typeName);
  return (declaration && ts.isTypeParameterDeclaration(declaration)) || /Shape|AnySchema/.test(resolved.getText());
}

export function isLooseShape(flow: Flow, schema: ts.Node): boolean {
  const owner = isAccess(schema) && nameOf(schema) === 'shape' ? declaredType(flow, schema.expression) : undefined;
  const object = owner && resolveType(flow, owner);
  return isLooseType(
    flow,
    object && ts.isTypeReferenceNode(object) ? object.typeArguments?.[0] : declaredType(flow, schema),
  );
}

/** SDK 1 typed an optional argument as present but undefined, and a handler's annotation may rely on that. */
export function wantsEveryKey(flow: Flow, callback: ts.Node): boolean {
  const isRequired = ({ questionToken, type }: ts.PropertySignature): boolean =>
    !questionToken && /\bundefined\b/.test(type?.getText() ?? '');
  return flow.functions(callback).some(({ parameters: [first] }) => {
    if (!first?.type) return false;
    return (
      resolveType(flow, first.type).getText().startsWith('ShapeOutput<') ||
      membersOfType(flow, first.type).filter(ts.isPropertySignature).some(isRequired)
    );
  });
}

/**
 * TypeScript types a callback that has no parameter to infer while it tries the first overload. When that one fails,
 * `type: 'text'` stays widened to `string`, and the second fails too.
 */
export function needsFirstOverload(callback: ts.Node): boolean {
  const fn = unwrap(callback);
  if (ts.isCallExpression(fn)) return fn.arguments.some(needsFirstOverload);
  return (
    isFunction(fn) && !fn.type && fn.parameters.every(({ type }) => type) && tagsIn(fn).some(ts.isStringLiteralLike)
  );
}
