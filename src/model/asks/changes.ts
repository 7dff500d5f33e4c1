// What any code of the program may change while it serves, and so what may differ from one round to the next.
import { type Mutation, targetsOf } from '../../analysis/effects/calls.js';
import { ownerOf } from '../../analysis/effects/scope.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import { type Value, isExternal } from '../../analysis/flow/values.js';
import { type Call, calleeOf, isCall } from '../../analysis/library/call-row.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { hasModifier, isAccess, nameOf, outermost, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf, isOurs } from '../effects.js';
import type { Model } from '../model.js';

/** Stands for an item, for a property whose name is computed, and for whatever unknown code may set. */
const ANY_KEY = '*';
/** Past this many objects, a value is taken to change. */
const MAX_OBJECTS = 300;

export function changesOf(model: Model): Changes {
  return model.memo(changesOf, () => new Changes(effectsOf(model)));
}

export class Changes {
  private readonly effects: Effects;
  private readonly keys = new Map<Value, Set<string>>();

  constructor(effects: Effects) {
    this.effects = effects;
  }

  isReassigned(declaration: ts.Node): boolean {
    const { name } = declaration as ts.NamedDeclaration;
    // A module's `exports.count = …` is declared by its assignments.
    if (isAccess(declaration) || ts.isBinaryExpression(declaration)) {
      const key = nameOf(isAccess(declaration) ? declaration : declaration.left);
      return this.effects.flow.program.targetsNamed(key).some((each) => !ts.isSourceFile(ownerOf(each)));
    }
    const uses = (name && bindingOf(name)?.references) ?? [];
    return uses.some((use) => this.settingOf(use) && !isSetUp(use, declaration));
  }

  /** Whether a property of an object may change. With no key, any property or item. */
  mayChange(owner: ts.Node, key: string | undefined): boolean {
    const { values, unknowns } = this.effects.flow.trace(owner);
    const changes = (keys: Set<string>): boolean =>
      key === undefined ? keys.size > 0 : keys.has(key) || keys.has(ANY_KEY);
    return (
      unknowns.length > 0 || values.some((value) => changes(this.keysSetOn(value)) || this.isSetOnGlobal(value, key))
    );
  }

  /** As `mayChange` for any key, but only for those under which there may be a function. */
  mayChangeMethod(owner: ts.Node): boolean {
    const { flow } = this.effects;
    const { values, unknowns } = flow.trace(owner);
    const holdsFunction = (value: Value, key: string): boolean =>
      key === ANY_KEY || flow.memberOf(value, key).some(({ kind }) => kind === 'function');
    return (
      unknowns.length > 0 || values.some((value) => [...this.keysSetOn(value)].some((key) => holdsFunction(value, key)))
    );
  }

  /** No code makes `globalThis`, so its uses cannot be traced from there. */
  private isSetOnGlobal(value: Value, key: string | undefined): boolean {
    if (!isExternal(value, 'global', /^(?:globalThis|global)\b/)) return false;
    const { program } = this.effects.flow;
    const targets = key === undefined ? program.namedTargets() : program.targetsNamed(key);
    return targets.some((each) => !ts.isSourceFile(ownerOf(each)));
  }

  /** Whether anything that can be reached from an object may change. */
  mayChangeInside(owner: ts.Node): boolean {
    const { values, unknowns } = this.effects.flow.trace(owner);
    if (unknowns.length > 0) return true;
    const objects = new Set(values.filter(isData));
    for (const value of objects) {
      if (objects.size > MAX_OBJECTS || this.keysSetOn(value).size > 0) return true;
      for (const member of this.membersOf(value)) if (isData(member)) objects.add(member);
    }
    return false;
  }

  /** Of a library's object, only those that the program takes from it can be changed by the program. */
  private membersOf(value: Value): readonly Value[] {
    const { flow } = this.effects;
    if (value.kind !== 'external') return flow.memberOf(value, undefined);
    const accesses = flow
      .traceUses(value)
      .values.map((use) => outermost(use).parent)
      .filter(isAccess);
    const isMethod = (access: ts.Node): boolean => isCall(access.parent) && calleeOf(access.parent) === access;
    const stored = flow
      .traceMember(value, undefined)
      .values.filter((each) => each.kind !== 'external' || each.site !== value.site || !each.path.includes('[][]'));
    return [...stored, ...accesses.filter((each) => !isMethod(each)).flatMap((each) => flow.values(each))];
  }

  private keysSetOn(value: Value): Set<string> {
    return getOrCreate(this.keys, value, () => {
      // A trap or a getter may give something else at each read.
      if (isExternal(value, 'global', /^Proxy\(\)/)) return new Set([ANY_KEY]);
      const site = value.kind === 'external' ? value.site : 'node' in value ? value.node : undefined;
      const mayBeSet = isData(value) || value.kind === 'class' || value.kind === 'function';
      const { values: uses, unknowns } = mayBeSet ? this.effects.flow.traceUses(value) : { values: [], unknowns: [] };
      if (uses.some(getsGetter)) return new Set([ANY_KEY]);
      const keys = uses.filter((use) => !isSetUp(use, site)).flatMap((use) => this.keysSetAt(use, value));
      return new Set(unknowns.some(({ reason }) => /^(?:budget|mixed|more)$/.test(reason)) ? [ANY_KEY] : keys);
    });
  }

  private keysSetAt(use: ts.Node, value: Value): string[] {
    const { parent } = outermost(use);
    if (isAccess(parent) && unwrap(parent.expression) === unwrap(use) && this.settingOf(parent))
      return [nameOf(parent) ?? ANY_KEY];
    const call = isData(value) ? callGiven(use) : undefined;
    // The SDK sets none of the members that a subclass of its server adds.
    if (!call || (value.kind === 'instance' && isOurs(this.effects, call))) return [];
    const { unknown } = this.effects.callAt(call);
    const isImport = value.kind === 'external' && !value.site;
    const changed = this.effects.mutationAt(call)?.target;
    return (unknown && !isImport && value.kind !== 'data') || (changed && unwrap(changed) === unwrap(use))
      ? [ANY_KEY]
      : [];
  }

  /** The assignment, count or `delete` of which a variable or a property is a target. */
  private settingOf(target: ts.Node): Mutation | undefined {
    let node = outermost(target).parent;
    while (
      ts.isArrayLiteralExpression(node) ||
      ts.isObjectLiteralExpression(node) ||
      ts.isObjectLiteralElement(node) ||
      ts.isSpreadElement(node)
    )
      node = node.parent;
    const mutation = isCall(node) ? undefined : this.effects.mutationAt(node);
    return mutation && targetsOf(mutation).some((each) => unwrap(each) === unwrap(target)) ? mutation : undefined;
  }
}

/** A module, a constructor and a function that does not wait have finished with what they make before a request sees it. */
function isSetUp(change: ts.Node, made: ts.Node | undefined): boolean {
  const owner = ownerOf(change);
  if (ts.isSourceFile(owner) || (change.kind === ts.SyntaxKind.ThisKeyword && ts.isConstructorDeclaration(owner)))
    return true;
  const waits = hasModifier(owner, ts.SyntaxKind.AsyncKeyword) || (owner as ts.FunctionDeclaration).asteriskToken;
  return made !== undefined && !ts.isClassLike(made) && owner === ownerOf(made) && !waits;
}

function getsGetter(use: ts.Node): boolean {
  const call = callGiven(use);
  return (
    call !== undefined && (nameOf(calleeOf(call)) ?? '').startsWith('definePropert') && /\bget\b/.test(call.getText())
  );
}

function isData(value: Value): boolean {
  if (value.kind === 'external') return !/^(?:sdk|support|builtin)$/.test(value.module);
  return !/^(?:primitive|string|function|class|enum|module)$/.test(value.kind);
}

/** The call of which a value is the receiver or an argument. */
function callGiven(use: ts.Node): Call | undefined {
  const outer = outermost(use);
  const isOwner = isAccess(outer.parent) && outer.parent.expression === outer;
  const operand = isOwner ? outermost(outer.parent) : outer;
  return isCall(operand.parent) && (calleeOf(operand.parent) === operand) === isOwner ? operand.parent : undefined;
}
