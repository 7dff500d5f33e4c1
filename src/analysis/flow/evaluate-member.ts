import type { ts } from '../syntax/typescript.js';
import type { Flow } from './flow.js';
import type { Value } from './values.js';

export { assignmentsThroughThis, fieldsOf } from '../syntax/classes.js';

export function memberOf(flow: Flow, owner: Value, name: string | undefined): Value[] {
  return flow.memberOf(owner, name);
}

export function basesOf(flow: Flow, node: ts.ClassLikeDeclaration, isStatic: boolean): Value[] {
  return flow.basesOf(node, isStatic);
}
