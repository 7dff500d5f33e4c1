// A type of the project's own that describes SDK 1's flat context stays as it is. What has that type is given a
// context with the old members too, and its code is not touched.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { parametersOf } from '../../src/analysis/syntax/calls.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { type Invocation, isAssignment, isTypeScript, nameOf, outermost } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { CONTEXT, contextSlotsOf, isSdk } from '../../src/model/sdk.js';
import { hasMoved } from './context-members.js';
import { declaredType, membersOfType, resolveType, sdkTypeName } from './declared-types.js';

export function isFlatType(flow: Flow, type: ts.TypeNode | undefined): boolean {
  if (!type || !membersOfType(flow, type).some((each) => hasMoved(nameOf(each)))) return false;
  // One that builds on the SDK's type follows it.
  const resolved = resolveType(flow, type);
  return !ts.isIntersectionTypeNode(resolved) || !resolved.types.some((part) => sdkTypeName(flow, part));
}

interface Parameters {
  /** Those that the SDK itself fills. */
  registered: Set<ts.Node>;
  /** Those that have such a type only from the signature by which they are called. */
  typedByCaller: Set<ts.Node>;
}

const known = new WeakMap<Flow, Parameters>();

function parametersIn(flow: Flow): Parameters {
  if (!known.has(flow)) {
    const calls = [...flow.files].flatMap((file) => indexOf(file).calls);
    const slots = calls.flatMap((call) => contextSlotsOf(flow, call));
    const typed = calls.flatMap((call) =>
      (call.arguments ?? []).flatMap((argument, index) =>
        isTypeScript(call) &&
        ts.isIdentifier(argument) &&
        isSdk(flow, argument, CONTEXT) &&
        expectsFlat(flow, call, index)
          ? flow.callees(call).flatMap((fn) => parametersOf(fn)[index] ?? [])
          : [],
      ),
    );
    known.set(flow, {
      registered: new Set(slots.flatMap(({ fn, index }) => parametersOf(fn)[index] ?? [])),
      typedByCaller: new Set(typed.filter(({ type }) => !type)),
    });
  }
  return known.get(flow)!;
}

export function isRegistered(flow: Flow, parameter: ts.ParameterDeclaration): boolean {
  return parametersIn(flow).registered.has(parameter);
}

/** The SDK calls a handler with its own context, so that one's annotation has to change. */
export function isFlatParameter(flow: Flow, parameter: ts.ParameterDeclaration): boolean {
  if (!isTypeScript(parameter)) return false;
  if (parameter.type) return isFlatType(flow, parameter.type) && !parametersIn(flow).registered.has(parameter);
  const { registered, typedByCaller } = parametersIn(flow);
  return typedByCaller.has(parameter) && !registered.has(parameter);
}

/** Whether an expression other than a parameter has such a type: a variable, a field or an assertion. */
export function isFlatValue(flow: Flow, node: ts.Node): boolean {
  const declaration = bindingOf(node)?.declaration;
  if (!isTypeScript(node) || (declaration && ts.isParameter(declaration))) return false;
  const alias = declaration && ts.isVariableDeclaration(declaration) && !declaration.type && declaration.initializer;
  if (alias && ts.isIdentifier(alias)) {
    const source = bindingOf(alias)?.declaration;
    if (source && ts.isParameter(source)) return isFlatParameter(flow, source);
  }
  return isFlatType(flow, declaredType(flow, node));
}

/** Whether the declared signature of what is called has such a type at this place. */
export function expectsFlat(flow: Flow, call: Invocation, index: number): boolean {
  const callee = call.expression;
  const owner = ts.isPropertyAccessExpression(callee) ? declaredType(flow, callee.expression) : undefined;
  const method = owner && membersOfType(flow, owner).find((each) => nameOf(each) === nameOf(callee));
  const type = method && ts.isMethodSignature(method) ? undefined : declaredType(flow, callee);
  const signature = type ? resolveType(flow, type) : method;
  return signature !== undefined && ts.isFunctionLike(signature) && isFlatType(flow, signature.parameters[index]?.type);
}

/** Whether a value goes into a variable, a field or an assertion of such a type. `fields` are the names of such fields. */
export function entersFlatSlot(flow: Flow, value: ts.Node, fields: ReadonlySet<string>): boolean {
  const outer = outermost(value);
  const { parent } = outer;
  if (ts.isAssertionExpression(outer)) return isFlatType(flow, outer.type);
  if (ts.isVariableDeclaration(parent)) return isFlatType(flow, parent.type);
  if (isAssignment(parent)) return parent.right === outer && isFlatType(flow, declaredType(flow, parent.left));
  if (ts.isReturnStatement(parent)) return isFlatType(flow, ts.findAncestor(parent, ts.isFunctionLike)?.type);
  return ts.isObjectLiteralElementLike(parent) && fields.has(nameOf(parent) ?? '');
}
