// Whether a value that may be a handler's context is only ever that.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { CONTEXT, isSdk } from '../../src/model/sdk.js';
import { calledName, isAccess, nameOf, outermost, pathOf, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { MEMBERS } from './context-members.js';
import { sdkTypeName } from './declared-types.js';
import { isFlatParameter, isFlatValue } from './own-types.js';

/**
 * `shared` is a parameter that takes the context from one caller, and options of the same look from another.
 * `flat` has a type of the project's own. Both go on reading the members where they were.
 */
export type Role = 'context' | 'shared' | 'flat' | 'other';

const roles = new WeakMap<Flow, Map<ts.Node, Role>>();

export function roleOf(flow: Flow, node: ts.Node): Role {
  if (!isSdk(flow, node, CONTEXT)) return 'other';
  if (!ts.isParameter(node) && isFlatValue(flow, node)) return 'flat';
  const slot = ts.isParameter(node) ? node : bindingOf(unwrap(node))?.declaration;
  if (!slot || !ts.isParameter(slot)) return 'context';
  const known = roles.get(flow) ?? new Map<ts.Node, Role>();
  if (!known.has(slot)) roles.set(flow, known.set(slot, roleOfParameter(flow, slot)));
  return known.get(slot)!;
}

/** A wrapper that serves handlers with and without arguments makes each of their parameters look like the context. */
function roleOfParameter(flow: Flow, parameter: ts.ParameterDeclaration): Role {
  if (sdkTypeName(flow, parameter.type) === 'RequestHandlerExtra') return 'context';
  if (isFlatParameter(flow, parameter)) return 'flat';
  const isNamedSo = /^_?(?:extra|ctx|context)/i.test(nameOf(parameter) ?? '');
  const { parameters } = parameter.parent;
  if (!isNamedSo && parameters.slice(parameters.indexOf(parameter) + 1).some((each) => isSdk(flow, each, CONTEXT)))
    return 'other';
  if (!isNamedSo && parameter === parameters[0] && isRegisteredWithSchema(parameter.parent)) return 'other';
  const hasOtherCallers = flow
    .values(parameter)
    .some(
      (value) =>
        value.kind === 'object' &&
        !flow.program.sources.isTest(pathOf(value.node)) &&
        !value.node.properties.some((each) => ts.isSpreadAssignment(each) && isSdk(flow, each.expression, CONTEXT)),
    );
  if (hasOtherCallers) return 'shared';
  const readsOthers = membersRead(parameter).some((name) => !MEMBERS.has(name) && name !== 'mcpReq' && name !== 'http');
  return readsOthers && !isNamedSo && parameter === parameters[0] ? 'shared' : 'context';
}

function isRegisteredWithSchema(fn: ts.Node): boolean {
  let call = outermost(fn).parent;
  while (ts.isCallExpression(call) && !/^(?:register)?(?:tool|prompt)$/i.test(calledName(call) ?? ''))
    call = outermost(call).parent;
  return (
    ts.isCallExpression(call) &&
    call.arguments.slice(1, -1).some((each) => /(?:input|args)Schema|\bz\.|\.shape\b/.test(each.getText()))
  );
}

export function membersRead({ name }: ts.ParameterDeclaration): string[] {
  if (ts.isObjectBindingPattern(name)) return name.elements.flatMap((each) => nameOf(each) ?? []);
  return (bindingOf(name)?.references ?? []).flatMap((reference) => {
    const { parent } = outermost(reference);
    if (ts.isVariableDeclaration(parent) && ts.isObjectBindingPattern(parent.name))
      return parent.name.elements.flatMap((each) => nameOf(each) ?? []);
    return (isAccess(parent) && nameOf(parent)) || [];
  });
}
