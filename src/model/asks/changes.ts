// What any code of the program may change while it serves, and so what may differ from one round to the next.
import { targetsOf } from '../../analysis/effects/calls.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import { ownerOf } from '../../analysis/effects/scope.js';
import { memberOf } from '../../analysis/flow/evaluate-member.js';
import type { Value } from '../../analysis/flow/values.js';
import { type Call, calleeOf, isCall } from '../../analysis/library/call-row.js';
import { builtInRow } from '../../analysis/library/library.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { calledName, findAll, hasModifier, isAccess, nameOf, outermost, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';

/** Stands for an item, or for a property whose name is computed. */
const ANY_KEY = '*';
const MAX_DEPTH = 4;

export function changesOf(model: Model): Changes {
  return model.memo(changesOf, () => new Changes(effectsOf(model)));
}

export class Changes {
  private readonly effects: Effects;
  private readonly variables = new Set<ts.Node>();
  /** By the place where an object is made, the keys that are set. Undefined stands for objects that were not traced. */
  private readonly keys = new Map<unknown, Set<string>>();
  private readonly handedOut = new Map<Value, boolean>();

  constructor(effects: Effects) {
    this.effects = effects;
    const mayChange = (node: ts.Node): boolean =>
      !ts.isCallExpression(node) ||
      (builtInRow(calledName(node))?.changes.length ?? 0) > 0 ||
      /^(?:Object|Reflect)\./.test(node.expression.getText());
    for (const node of [...effects.flow.files].flatMap((file) => findAll(file, ts.isExpression)).filter(mayChange)) {
      const mutation = ts.isSourceFile(ownerOf(node)) ? undefined : effects.mutationAt(node);
      for (const target of mutation ? targetsOf(mutation).map(unwrap) : []) {
        if (ts.isCallExpression(node)) this.note(node, target, ANY_KEY);
        else if (isAccess(target)) this.note(node, target.expression, nameOf(target) ?? ANY_KEY);
        else {
          const declaration = bindingOf(target)?.declaration;
          if (declaration && !isSetUp(node, declaration)) this.variables.add(declaration);
        }
      }
    }
  }

  isReassigned(declaration: ts.Node): boolean {
    return this.variables.has(declaration);
  }

  /** Whether a property of an object may change. With no key, any property or item. */
  mayChange(owner: ts.Node, key: string | undefined): boolean {
    const { values, unknowns } = this.effects.flow.trace(owner);
    if (unknowns.length > 0 || (key !== undefined && this.keys.get(undefined)?.has(key))) return true;
    return values.some((value) => this.changes(value, key));
  }

  /** Whether anything that can be reached from an object may change. */
  mayChangeInside(owner: ts.Node): boolean {
    const { flow } = this.effects;
    const seen = new Set<Value>();
    const visit = (value: Value, depth: number): boolean => {
      if (seen.has(value) || !seen.add(value) || !isData(value)) return false;
      if (this.changes(value, undefined)) return true;
      if (value.kind === 'data' || (value.kind === 'external' && depth >= MAX_DEPTH)) return false;
      return memberOf(flow, value, undefined).some((member) => visit(member, depth + 1));
    };
    const { values, unknowns } = flow.trace(owner);
    return unknowns.length > 0 || values.some((value) => visit(value, 0));
  }

  private changes(value: Value, key: string | undefined): boolean {
    const keys = this.keys.get(originOf(value));
    // A collection's method says nothing of the names of the properties, but it does change `length` and `size`.
    if (keys && (key === undefined || keys.has(key) || keys.has(ANY_KEY))) return true;
    return isData(value) && getOrCreate(this.handedOut, value, () => this.reachesUnknownCall(value));
  }

  private reachesUnknownCall(value: Value): boolean {
    if (value.kind === 'derived' || value.kind === 'data' || (value.kind === 'external' && !value.site)) return false;
    return this.effects.flow.traceUses(value).values.some((use) => {
      const call = callGiven(use);
      const callee = call && this.effects.callAt(call);
      const isOperand = call && unwrap(calleeOf(call)) !== use;
      return isOperand && (callee!.unknown !== undefined || (value.kind === 'external' && callee!.row?.changes.length));
    });
  }

  private note(node: ts.Node, owner: ts.Node, key: string): void {
    if (unwrap(owner).kind === ts.SyntaxKind.ThisKeyword && ts.isConstructorDeclaration(ownerOf(node))) return;
    const { values, unknowns } = this.effects.flow.trace(owner);
    const origins = values
      .map(originOf)
      .filter((origin) => !('kind' in origin && 'pos' in origin && isSetUp(node, origin)));
    for (const origin of unknowns.length > 0 ? [...origins, undefined] : origins)
      getOrCreate(this.keys, origin, () => new Set()).add(key);
  }
}

/** A function that does not wait has finished with what it makes before any request can see it. */
function isSetUp(change: ts.Node, made: ts.Node): boolean {
  const owner = ownerOf(change);
  return (
    !ts.isClassLike(made) &&
    owner === ownerOf(made) &&
    !hasModifier(owner, ts.SyntaxKind.AsyncKeyword) &&
    !(owner as ts.FunctionDeclaration).asteriskToken
  );
}

/** All the parts of a library's object count as one. */
function originOf(value: Value): ts.Node | Value {
  if (value.kind === 'external') return value.site ?? value;
  return 'node' in value ? value.node : value;
}

function isData(value: Value): boolean {
  if (value.kind === 'external') return !/^(?:sdk|support|builtin)$/.test(value.module);
  return !/^(?:primitive|string|function|class|enum|module)$/.test(value.kind);
}

/** The call of which a value is the receiver or an argument. */
function callGiven(use: ts.Node): Call | undefined {
  const outer = outermost(use);
  const { parent } = isAccess(outer.parent) && outer.parent.expression === outer ? outermost(outer.parent) : outer;
  if (!isCall(parent)) return undefined;
  return outer.parent === parent || unwrap(calleeOf(parent)) === outer.parent ? parent : undefined;
}
