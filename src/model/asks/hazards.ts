// What one call, assignment or read would do differently if it ran a second time.
import { type Mutation, type Unknown, targetsOf } from '../../analysis/effects/calls.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import type { Summary } from '../../analysis/effects/summary.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { type Value, isExternal } from '../../analysis/flow/values.js';
import { type Call, argumentsIn, calleeOf, isCall, preparationOf } from '../../analysis/library/call-row.js';
import { builtInRow } from '../../analysis/library/library.js';
import { bindingOf, isUse } from '../../analysis/syntax/scope.js';
import {
  type Access,
  findOwn,
  isAccess,
  isAssignment,
  isFunction,
  nameOf,
  outermost,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { isSdk } from '../sdk.js';
import { type Changes, changesOf } from './changes.js';
import { hasHiddenState, isStatus, mayReadClock } from './hidden.js';
import { hooksOf, isIterator, isOperand, startsThenable } from './implicit.js';
import { patternsAt } from './patterns.js';

export interface Hazard {
  node: ts.Node;
  /** `varies` gives another value, `acts` has an effect outside, and `stores` changes what outlives the call. */
  kind: 'varies' | 'acts' | 'stores' | 'unknown' | 'defers' | 'locks';
  /** The calls that lead to it, outermost first. */
  chain: ts.Node[];
  unknown?: Unknown;
  /** It only adds to a log, or tells the client. */
  isRecord?: boolean;
}

/** A statement that opens something which a later one must close. */
const LOCKS = /^\s*(?:begin|start\s+transaction|savepoint|lock|set)\b|advisory|get_lock|for\s+update/i;

export class Hazards {
  private readonly model: Model;
  private readonly effects: Effects;
  /** Of the whole handler. What it does not make is shared. */
  private readonly call: Summary;
  private readonly found = new Map<ts.Node, Hazard[]>();
  private readonly hooks = new Map<ts.Node, Omit<Hazard, 'node' | 'chain'>[]>();

  constructor(model: Model, call: Summary) {
    this.model = model;
    this.effects = effectsOf(model);
    this.call = call;
  }

  private get changes(): Changes {
    return changesOf(this.model);
  }

  /** Of some functions or expressions, with all that they run. */
  within(code: readonly ts.Node[]): Hazard[] {
    if (code.length === 0) return [];
    const summary = this.effects.summaryOf(code);
    return [...summary.scope.parts]
      .filter((part) => code.includes(part) || this.call.scope.parts.has(part))
      .flatMap((part) =>
        ownExpressions(part).flatMap((node) =>
          this.at(node).map((each) => ({ ...each, chain: summary.chainTo(part) })),
        ),
      );
  }

  /** Of the node itself, without its parts and the functions that it runs. */
  at(node: ts.Node): Hazard[] {
    return getOrCreate(this.found, node, () => {
      const mutation = this.effects.mutationAt(node);
      const own = [
        ...(isCall(node) ? [...this.ofCall(node), ...this.ofCallback(node)] : []),
        ...(mutation ? this.ofMutation(mutation) : []),
        ...this.setOffBy(node),
      ];
      return [...own, ...(this.varies(node) ? [{ kind: 'varies' as const }] : [])].map((each) => ({
        node,
        chain: [],
        ...each,
      }));
    });
  }

  /** Of the code that runs unasked when the value of a node is looked into. A copy of that value would run it again. */
  setOffBy(node: ts.Node): Omit<Hazard, 'node' | 'chain'>[] {
    const isValue = ts.isIdentifier(node) || isAccess(node) || isCall(node) || node.kind === ts.SyntaxKind.ThisKeyword;
    const outer = outermost(node);
    if ((isValue || ts.isObjectLiteralExpression(node)) && startsThenable(this.model, node))
      return [{ kind: 'unknown', unknown: { node, reason: 'unsupported' } }];
    const depth = isValue ? (this.depthRead(outer) ?? (isOperand(outer) && 'items')) : undefined;
    if (!depth) return [];
    const { parent } = outer;
    const isStored = ts.isObjectLiteralElement(parent) || ts.isArrayLiteralExpression(parent);
    if (!isStored && isIterator(this.effects, node) && this.isShared(node, [])) return [{ kind: 'stores' }];
    // Only a pattern and a package read the getters of a class.
    const isBuiltIn = (call: Call): boolean =>
      this.model.flow
        .values(calleeOf(call))
        .every(
          (each) =>
            each.kind === 'external' &&
            /^(?:global|builtin|sdk|support) (?!Reflect)/.test(`${each.module} ${each.path}`),
        );
    const isConverted =
      isStored || ts.isTemplateSpan(parent) || isOperand(outer) || (isCall(parent) && isBuiltIn(parent));
    return hooksOf(this.model, node, depth === 'all')
      .filter((hook) => !(isConverted && ts.isGetAccessor(hook) && ts.isClassLike(hook.parent)))
      .flatMap((hook) => this.ofHook(hook));
  }

  /** The calls in some code that move a pattern which the handler makes outside it. Each round must do that itself. */
  movesOwnPatterns({ calls, scope }: Summary): ts.Node[] {
    const isOwn = (site: ts.Node): boolean => this.call.scope.has(site) && !scope.has(site);
    return calls.filter(({ node }) => patternsAt(this.model, node).sites.some(isOwn)).map(({ node }) => node);
  }

  private ofHook(hook: ts.Node): Omit<Hazard, 'node' | 'chain'>[] {
    if (this.hooks.has(hook)) return this.hooks.get(hook)!;
    this.hooks.set(hook, []);
    const { outside, writes, unknowns, scope } = this.effects.summaryOf(hook);
    const readsChanging = (): boolean =>
      [...scope.parts].flatMap(ownExpressions).some((each) => this.varies(each) || this.setOffBy(each).length > 0);
    const [own] = writes.filter(({ place }) => this.call.scope.has(place));
    const unknown = unknowns[0] ?? (own && { node: own.node, reason: 'unsupported' as const });
    if (unknown) this.hooks.set(hook, [{ kind: 'unknown', unknown }]);
    else if (outside === 'writes' || writes.length > 0) this.hooks.set(hook, [{ kind: 'acts' }]);
    else if (/^(?:fresh|reads)$/.test(outside) || readsChanging()) this.hooks.set(hook, [{ kind: 'varies' }]);
    return this.hooks.get(hook)!;
  }

  private ofCall(call: Call): Omit<Hazard, 'node' | 'chain'>[] {
    const { flow } = this.model;
    const { row, unknown } = this.effects.callAt(call);
    if (unknown) return [{ kind: 'unknown', unknown }];
    if (!row) return [];
    const callee = calleeOf(call);
    const isLater = row.callbacks === 'later' && argumentsIn(call).some((each) => flow.functions(each).length > 0);
    const isRace = /^Promise\.(?:race|any)$/.test(callee.getText());
    if (isLater) return [{ kind: 'defers' }];
    if (row.outside === 'fresh' || row.outside === 'reads' || isRace) return [{ kind: 'varies' }];
    if (row.outside === 'none' && ts.isCallExpression(call))
      if (mayReadClock(flow, call, row) || hasHiddenState(this.model, call)) return [{ kind: 'varies' }];
    if (row.isCounted) return [{ kind: 'acts', isRecord: true }];
    const isToClient = isSdk(flow, callee, /\.(?:log|sendLoggingMessage|notify|notification)$/);
    if (row.outside !== 'writes' && !isToClient) return [];
    const texts = ts.isTaggedTemplateExpression(call)
      ? [call.template.getText().slice(1)]
      : argumentsIn(preparationOf(call) ?? call)
          .slice(0, 1)
          .flatMap((each) => [
            ...flow.strings(each),
            ...['text', 'sql'].flatMap((key) => textsAt(flow.members(each, key))),
          ]);
    if (row.dependsOn === 'sql' && texts.some((text) => LOCKS.test(text))) return [{ kind: 'locks' }];
    const values = flow.values(callee);
    const appends =
      values.length > 0 &&
      values.every(
        (each) => each.kind === 'external' && /^fs\b/.test(each.module) && /appendFile(?:Sync)?$/.test(each.path),
      );
    return [{ kind: 'acts', isRecord: isToClient || appends }];
  }

  /** A library's function that is handed to `map` or `then` has no call of its own. */
  private ofCallback(call: Call): Omit<Hazard, 'node' | 'chain'>[] {
    const { row } = this.effects.callAt(call);
    if (row?.callbacks !== 'now' || row.outside !== 'none') return [];
    const name = nameOf(unwrap(calleeOf(call)));
    const isFirst = builtInRow(name)?.callbacks === 'now' && !name?.startsWith('replace');
    // Elsewhere, what has no row is more likely to be a library's data.
    const surely = argumentsIn(call)[name === 'from' ? 1 : isFirst ? 0 : -1];
    return argumentsIn(call)
      .filter((callback) => this.effects.functionsAt(callback).length === 0)
      .filter(
        (callback) =>
          callback === surely ||
          this.model.flow.values(callback).every((each) => each.kind === 'external' && !each.site),
      )
      .flatMap((callback) =>
        this.effects.rowsOfFunction(callback).flatMap((each): Omit<Hazard, 'node' | 'chain'>[] => {
          if (each ? each.changes.length > 0 : callback === surely)
            return [{ kind: 'unknown', unknown: { node: callback, reason: 'no-row' } }];
          return !each || /^(?:none|logs)$/.test(each.outside)
            ? []
            : [{ kind: each.outside === 'writes' ? 'acts' : 'varies' }];
        }),
      );
  }

  private ofMutation(mutation: Mutation): Omit<Hazard, 'node' | 'chain'>[] {
    const { places, unknowns } = this.call.changedBy(mutation);
    if (unknowns[0]) return [{ kind: 'unknown', unknown: unknowns[0] }];
    const isGlobal = targetsOf(mutation).some((target) => ts.isIdentifier(target) && !bindingOf(target));
    return places.size > 0 || isGlobal ? [{ kind: 'stores' }] : [];
  }

  /** Whether it reads something that outlives the call, and that some code changes. */
  private varies(node: ts.Node): boolean {
    const { flow } = this.model;
    const outer = outermost(node);
    if (isAssignment(outer.parent) && outer.parent.left === outer) return false;
    if (!ts.isIdentifier(node) && !isAccess(node) && node.kind !== ts.SyntaxKind.ThisKeyword && !isCall(node))
      return false;
    const { sites, isGuess } = patternsAt(this.model, node);
    if (
      sites.some((site) => isGuess || !this.call.scope.has(site)) &&
      (!isCall(node) || this.effects.callAt(node).row?.outside === 'none')
    )
      return true;
    if (isAccess(node) && isSdk(flow, node, /^Context\.mcpReq\.id$/)) return true;
    // A server that is kept in a `let` is still the one that serves this call.
    const { values } = flow.trace(node);
    if (
      values.length > 0 &&
      isSdk(flow, node, /./) &&
      values.every((each) => each.kind === 'primitive' || (each.kind === 'external' && each.module === 'sdk'))
    )
      return false;

    const isVariable =
      ts.isIdentifier(node) || (isAccess(node) && flow.values(node.expression).some(({ kind }) => kind === 'module'));
    if (
      isVariable &&
      declarationsOf(this.model, node).some((each) => !this.call.scope.has(each) && this.changes.isReassigned(each))
    )
      return true;
    const isMethod = isCall(outer.parent) && calleeOf(outer.parent) === outer;
    if (isAccess(node) && !isVariable && !(isMethod && this.effects.callAt(outer.parent as Call).row))
      if (this.isShared(node.expression, []) && this.mayBeReplaced(node, isMethod)) return true;
    const depth = this.depthRead(outer);
    if (depth === 'items') return this.isShared(node, []) && this.changes.mayChange(node, undefined);
    return depth === 'all' && this.isShared(node, ['**']) && this.changes.mayChangeInside(node);
  }

  private mayBeReplaced(access: Access, isMethod: boolean): boolean {
    const { flow } = this.model;
    const key = nameOf(access);
    if (!isMethod && isStatus(flow, access)) return true;
    // Each part of a URL is a view of the whole.
    if (flow.values(access.expression).some((each) => isExternal(each, 'global', /^URL\(\)$/)))
      return this.changes.mayChangeInside(access.expression);
    return isMethod && key === undefined
      ? this.changes.mayChangeMethod(access.expression)
      : this.changes.mayChange(access.expression, key);
  }

  /** How far the code that a value is given to looks into it, other than by the accesses that are written out. */
  private depthRead(outer: ts.Node): 'items' | 'all' | undefined {
    const { parent } = outer;
    const literal =
      ts.isPropertyAssignment(parent) || ts.isShorthandPropertyAssignment(parent) ? parent.parent : parent;
    if (ts.isObjectLiteralExpression(literal) || ts.isArrayLiteralExpression(literal))
      return this.depthRead(outermost(literal)) === 'all' ? 'all' : undefined;
    const isReceiver = isAccess(parent) && parent.expression === outer;
    const user = isReceiver ? outermost(parent).parent : parent;
    if (isCall(user) && (unwrap(calleeOf(user)) === parent || argumentsIn(user).includes(outer as ts.Expression))) {
      const { row } = this.effects.callAt(user);
      if (!row || (isReceiver && row.outside !== 'none')) return undefined;
      const takesItems =
        isReceiver &&
        /^(?:has|get|at|keys|values|slice|includes|indexOf|filter|find|map|some|every|forEach|push|unshift|add|set)$/.test(
          nameOf(parent) ?? '',
        );
      const callbacks = argumentsIn(user).flatMap((each) => this.effects.functionsAt(each));
      return takesItems && !callbacks.some(({ parameters }) => parameters.some(hasPattern)) ? 'items' : 'all';
    }
    if (ts.isSpreadElement(parent) || ts.isSpreadAssignment(parent))
      return isCall(parent.parent) ? 'all' : (this.depthRead(outermost(parent.parent)) ?? 'items');
    if (ts.isForOfStatement(parent) && ts.isVariableDeclarationList(parent.initializer))
      return parent.initializer.declarations.some(hasPattern) ? 'all' : 'items';
    if (ts.isIterationStatement(parent, false)) return 'items';
    if (
      isAssignment(parent) &&
      parent.right === outer &&
      (ts.isArrayLiteralExpression(parent.left) || ts.isObjectLiteralExpression(parent.left))
    )
      return 'all';
    if (
      ts.isConditionalExpression(parent)
        ? parent.condition !== outer
        : ts.isBinaryExpression(parent) && /^(?:\?\?|\|\||&&)$/.test(parent.operatorToken.getText())
    )
      return this.depthRead(outermost(parent));
    if (isOperand(outer) && this.model.flow.values(outer).some((each) => isExternal(each, 'global', /^Date\(\)$/)))
      return 'all';
    if (ts.isAwaitExpression(parent)) return this.depthRead(outermost(parent));
    if (ts.isBinaryExpression(parent))
      return parent.operatorToken.getText() === 'in'
        ? 'items'
        : /^\+=?$/.test(parent.operatorToken.getText())
          ? 'all'
          : undefined;
    const isPattern = (ts.isVariableDeclaration(parent) || ts.isParameter(parent)) && hasPattern(parent);
    const isTakenApart =
      isCall(parent) &&
      this.effects.callAt(parent).functions.some((fn) => {
        const name = fn.parameters[argumentsIn(parent).indexOf(outer as ts.Expression)]?.name;
        return name !== undefined && !ts.isIdentifier(name);
      });
    return isPattern || isTakenApart || ts.isTemplateSpan(parent) ? 'all' : undefined;
  }

  private isShared(node: ts.Node, path: string[]): boolean {
    const { places, unknowns } = this.call.originOf(node, path);
    return places.size > 0 || unknowns.some(({ reason }) => reason === 'budget');
  }
}

/** A pattern reads members, though no access is written. */
function hasPattern({ name }: ts.VariableDeclaration | ts.ParameterDeclaration): boolean {
  return !ts.isIdentifier(name);
}

function textsAt(values: Value[]): string[] {
  return values.flatMap((each) => (each.kind === 'string' ? each.node.text : []));
}

/** Those that run as part of some code, innermost first. */
export function ownExpressions(part: ts.Node): ts.Node[] {
  const isValue = (node: ts.Node): boolean =>
    ts.isExpression(node) &&
    !isFunction(node) &&
    (!ts.isIdentifier(node) || isUse(node)) &&
    !ts.findAncestor(node.parent, (each) =>
      ts.isStatement(each) ? 'quit' : ts.isTypeNode(each) && !ts.isExpressionWithTypeArguments(each),
    );
  return findOwn(part, isValue).sort((a, b) => a.end - b.end || b.pos - a.pos);
}
