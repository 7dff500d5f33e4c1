// Whether state can go to Redis, and the classes that must be registered for it to come back.
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { assignmentsThroughThis, fieldsOf } from '../../src/analysis/syntax/classes.js';
import type { Model } from '../../src/model/model.js';
import { calledName, isInvocation, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Value } from '../../src/analysis/flow/values.js';
import { UNSTORABLE } from './rules.js';

const OPENS =
  /^(?:spawn|fork|launch\w*|new(?:Page|Context)|connect|create(?:Connection|ReadStream|WriteStream|Interface|Server)|getConnection|open|opendir|watch|setTimeout|setInterval)$/;
const STORABLE_BUILT_INS = /^(?:Map|Set|Date|Array|RegExp|Error|\w+Array|ArrayBuffer)$/;

/** `value` is what the code at `at` puts into a client's state. Returns the blockers. */
export function makeStorable(model: Model, draft: Draft, value: ts.Node, at: ts.Node): Report[] {
  const reached = new Set<Value>(model.flow.items(value));
  for (const each of reached) {
    const problem = problemWith(each);
    if (problem) return [UNSTORABLE.at(at, 'holds', problem)];
    if (each.kind === 'instance') register(draft, each.node);
    const names = each.kind === 'instance' ? fieldNames(each.node) : [undefined];
    for (const inner of names.flatMap((name) => model.flow.memberOf(each, name))) reached.add(inner);
  }
  return [];
}

function fieldNames(node: ts.ClassLikeDeclaration): string[] {
  const declared = fieldsOf(node).filter((member) => ts.isPropertyDeclaration(member) || ts.isParameter(member));
  return [...declared.map(nameOf), ...assignmentsThroughThis(node).keys()].filter((name) => name !== undefined);
}

function problemWith(value: Value): string | undefined {
  if (value.kind === 'function' || value.kind === 'class') return 'a function';
  if (value.kind === 'instance') {
    const { name, parent } = value.node;
    if (fieldNames(value.node).some((field) => field.startsWith('#'))) return 'an object with #private fields';
    return name && ts.isSourceFile(parent)
      ? undefined
      : 'an instance of a class that is not declared at the top of its file';
  }
  if (value.kind !== 'external' || !value.site || !isInvocation(value.site) || !value.path.endsWith('()'))
    return undefined;
  const maker = /(\w*)\(\)$/.exec(value.path)![1] || (calledName(value.site) ?? '');
  const isMadeHere = value.path.indexOf('()') === value.path.length - 2;
  if (OPENS.test(maker)) return `a live object from ${maker}()`;
  return isMadeHere && ts.isNewExpression(value.site) && !STORABLE_BUILT_INS.test(maker) ? `a ${maker}` : undefined;
}

function register(draft: Draft, node: ts.ClassLikeDeclaration): void {
  const name = node.name!.text;
  if (node.getSourceFile().text.includes(`storable(${quoted(node, name)}`)) return;
  draft.addAfter(node, code(node)`${draft.support(node, 'storable', 'storable')}(${quoted(node, name)}, ${name});`);
}
