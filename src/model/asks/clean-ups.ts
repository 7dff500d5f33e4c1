// An ask that nobody answers times out, and its `catch` and `finally` run. A replayed call that nobody comes back to
// runs neither, so it may not have taken anything that they give back.
import type { Write } from '../../analysis/effects/summary.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  findAll,
  isAccess,
  isFunction,
  nameOf,
  outermostAwait,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { builtInRow } from '../../analysis/library/library.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Hazard, type Hazards, ownExpressions } from './hazards.js';
import { leaves, mayPrecede, triesAround } from './order.js';
import type { AskPaths } from './paths.js';
import { chainEnd } from './promises.js';
import type { Step } from './steps.js';

/** A `catch` or a `finally` with an effect, and the function in which it guards an ask. */
export interface CleanUp {
  block: ts.Node;
  around: FunctionNode;
}

const RUNS_LISTENERS = /emit|dispatch|publish|next|abort/i;

interface Effect {
  node: ts.Node;
  lasting: Hazard[];
}

export class CleanUps {
  /** Each with the call that it guards, and the calls that lead to that. */
  private readonly blocks = new Map<ts.Node, { link: ts.Node; chain: ts.Node[] }>();
  /** A `catch` after which the handler carries on. */
  private carriesOn: Pick<Hazard, 'node' | 'chain'> | undefined;
  private readonly effects: Effects;
  private readonly paths: AskPaths;
  private readonly hazards: Hazards;

  constructor(effects: Effects, paths: AskPaths, hazards: Hazards) {
    this.effects = effects;
    this.paths = paths;
    this.hazards = hazards;
  }

  /** Notes what runs when a call that leads to an ask fails. */
  note(link: ts.Node, chain: ts.Node[], isTail: boolean): void {
    for (const { tryBlock, catchClause, finallyBlock } of triesAround(link)) {
      if (finallyBlock) this.blocks.set(finallyBlock, { link, chain });
      if (!catchClause || !contains(tryBlock, link)) continue;
      const { block } = catchClause;
      this.blocks.set(block, { link, chain });
      const ends = leaves(block) && (isTail || !block.getText().includes('return'));
      if (!ends) this.carriesOn ??= { node: catchClause, chain };
    }
    const end = chainEnd(link);
    const { parent } = outermostAwait(end);
    for (let node = link.parent; contains(end, node); node = node.parent) {
      if (!ts.isCallExpression(node)) continue;
      const [onFailure] = node.arguments.slice(calledName(node) === 'then' ? 1 : 0);
      if (!onFailure) continue;
      for (const fn of this.effects.flow.functions(onFailure)) this.blocks.set(fn, { link, chain });
      const ends = node === end && isTail && (ts.isReturnStatement(parent) || isFunction(parent));
      if (calledName(node) !== 'finally' && !ends) this.carriesOn ??= { node, chain };
    }
  }

  /** The code that would have undone a step, or acted on a timeout that the author set. */
  obstacleTo(steps: Step[]): Pick<Hazard, 'node' | 'chain'> | undefined {
    if (this.blocks.size === 0 && !this.carriesOn) return undefined;
    const taking = steps.filter(({ hazards }) => hazards.some((each) => isLasting(each) && this.mayBeUndone(each)));
    const takes = taking.length > 0;
    for (const [block, { chain }] of takes || this.hasTimeout() ? this.blocks : []) {
      const undoes = (each: Hazard): boolean =>
        isLasting(each) && ((takes && this.mayGiveBack(each, taking)) || (each.kind === 'acts' && this.hasTimeout()));
      if (this.hazards.within([block]).some(undoes)) return { node: block, chain };
    }
    const undoesOne = ({ node, lasting }: Effect): boolean => {
      const others = taking.filter((step) => !contains(step.node, node) && !contains(node, step.node));
      return others.length > 0 && lasting.some((each) => this.mayGiveBack(each, others));
    };
    return this.carriesOn && takes && this.effectsAfterAsks().some(undoesOne) ? this.carriesOn : undefined;
  }

  private hasTimeout(): boolean {
    const options = [...this.paths.asks].flatMap((ask) => (ask as ts.CallExpression).arguments.slice(1));
    return options
      .flatMap((each) => this.effects.flow.values(each))
      .some((value) => value.kind === 'object' && /\btimeout\b/.test(value.node.getText()));
  }

  private effectsAfterAsks(): Effect[] {
    const { paths, hazards } = this;
    return [...paths.functions].flatMap((part) => {
      const links = paths.linksIn(part).map(({ node }) => node);
      return ownExpressions(part).flatMap((node) => {
        if (links.includes(node) || !links.some((link) => mayPrecede(link, node))) return [];
        const { callees, callbacks } = paths.linkAt(part, node);
        const lasting = [...hazards.at(node), ...hazards.within([...callees, ...callbacks])].filter(isLasting);
        return lasting.length > 0 ? { node, lasting } : [];
      });
    });
  }

  /** Those that do more than log, or after which the handler acts on a timeout that the author set. */
  withEffects(): CleanUp[] {
    const blocks = [...this.blocks].filter(([block]) =>
      this.hazards.within([block]).some(({ kind }) => kind !== 'varies'),
    );
    const { carriesOn } = this;
    if (blocks.length === 0 && carriesOn && this.hasTimeout() && this.effectsAfterAsks().length > 0)
      return [{ block: carriesOn.node, around: enclosingFunction(carriesOn.node)! }];
    return blocks.map(([block, { link }]) => ({ block, around: enclosingFunction(link)! }));
  }

  /** What was only stored in the program can be undone by its own code alone, or by a package that runs its listeners. */
  private mayGiveBack({ node, kind, unknown }: Hazard, taking: Step[]): boolean {
    const taken = taking.flatMap(({ hazards }) => hazards.filter(isLasting));
    if (taken.some((each) => each.kind !== 'stores') || kind === 'defers') return true;
    if (kind === 'stores') return taken.some((each) => this.mayChangeSame(each.node, node));
    if (!unknown) return false;
    const name = ts.isCallOrNewExpression(node) ? calledName(node) : undefined;
    if (!name || RUNS_LISTENERS.test(name) || builtInRow(name)?.changes.length) return true;
    return unknown.reason !== 'no-row' && (!receiverOf(node as ts.CallExpression) || this.hasMethod(name));
  }

  /** Whether a method of an object that was not traced could be one of the program's. */
  private hasMethod(name: string): boolean {
    const { flow } = this.effects;
    const declares = (node: ts.Node): boolean =>
      (ts.isObjectLiteralElement(node) ||
        ts.isClassElement(node) ||
        isFunction(node) ||
        ts.isVariableDeclaration(node)) &&
      nameOf(node) === name &&
      (isFunction(node) || flow.functions((node as ts.PropertyAssignment).initializer ?? node.name!).length > 0);
    return (
      /^(?:call|apply)$/.test(name) ||
      flow.program.targetsNamed(name).length > 0 ||
      [...flow.files].some((file) => file.text.includes(name) && findAll(file, declares).length > 0)
    );
  }

  private mayChangeSame(...nodes: [ts.Node, ts.Node]): boolean {
    const [first, second] = nodes.map((node): unknown[] => {
      const mutation = this.effects.mutationAt(node);
      if (!mutation) return [];
      const target = unwrap(mutation.target);
      const objects = this.effects.flow.values(
        isAccess(target) && !ts.isCallExpression(node) ? target.expression : target,
      );
      const { places } = this.paths.summary.changedBy(mutation);
      return [
        ...places.keys(),
        ...objects.filter(({ kind }) => kind !== 'primitive'),
        nameOf(target) ?? target.getText(),
      ];
    }) as [unknown[], unknown[]];
    return first.length === 0 || second.length === 0 || first.some((each) => second.includes(each));
  }

  /** A count or a list that the handler only adds to is not given back. */
  private mayBeUndone({ kind, node }: Hazard): boolean {
    if (kind !== 'stores') return true;
    const { writes } = this.paths.summary;
    const places = writes.filter((each) => each.node === node).map(({ place }) => place);
    const adds = (each: Write): boolean =>
      each.kind === 'appends' || /^\+\+|\+\+$|^[^=]*\+= 1$/.test(each.node.getText());
    return writes.some((each) => places.includes(each.place) && !adds(each));
  }
}

function isLasting({ kind, isRecord }: Hazard): boolean {
  return kind !== 'varies' && !isRecord;
}
