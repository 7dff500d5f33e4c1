// With the flag `g` or `y`, a pattern goes on from its last match, so the same test can pass and then fail.
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { calledName, findAll, isAccess, nameOf, outermost, receiverOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';

const STEPS = /^(?:test|exec|lastIndex)$/;
/** These read or reset the position. `search` and `split` leave it alone. */
const MATCHES = /^(?:replace|match)(?:All)?$/;

export interface Patterns {
  /** Where they are made. */
  sites: ts.Node[];
  /** The flow does not tell patterns apart, so one that is not a constant may be any that the program passes around. */
  isGuess: boolean;
}

/** Those whose position a call or an access depends on, or moves. */
export function patternsAt(model: Model, node: ts.Node): Patterns {
  const isCall = ts.isCallExpression(node);
  const name = (isCall ? calledName(node) : isAccess(node) && nameOf(node) === 'lastIndex' && 'lastIndex') || '';
  const owner = isCall ? receiverOf(node) : (node as ts.PropertyAccessExpression).expression;
  if (owner && STEPS.test(name)) return patternsIn(model, owner);
  if (!isCall || !node.arguments[0] || !MATCHES.test(name)) return { sites: [], isGuess: false };
  const { sites, isGuess } = patternsIn(model, node.arguments[0]);
  return { sites: sites.filter((site) => flagsOf(site).includes('y') || steppedIn(model).has(site)), isGuess };
}

function patternsIn(model: Model, use: ts.Node): Patterns {
  const node = unwrap(use);
  if (isPattern(node) || ts.isStringLiteralLike(node) || ts.isTemplateExpression(node))
    return { sites: [], isGuess: false };
  const made = declarationsOf(model, node).map((each) =>
    ts.isVariableDeclaration(each) && each.parent.flags & ts.NodeFlags.Const ? each.initializer : undefined,
  );
  if (made.length > 0 && made.every((each) => each && (isPattern(each) || ts.isStringLiteralLike(each))))
    return { sites: (made as ts.Node[]).filter(hasPosition), isGuess: false };
  const isKept = (each: ts.Node): boolean => hasPosition(each) && isPassedOn(each);
  const sites = model.memo(patternsIn, () => [...model.flow.files].flatMap((file) => findAll(file, isKept)));
  return { sites, isGuess: true };
}

/** A global pattern that is only ever given to `replace` or `match` is always at the start. */
function steppedIn(model: Model): Set<ts.Node> {
  return model.memo(steppedIn, () => {
    const accesses = ['test', 'exec', 'lastIndex'].flatMap((name) => model.flow.program.accessesNamed(name));
    return new Set(accesses.filter(isAccess).flatMap(({ expression }) => patternsIn(model, expression).sites));
  });
}

function isPassedOn(pattern: ts.Node): boolean {
  const { parent } = outermost(pattern);
  if (ts.isCallExpression(parent))
    return !/^(?:(?:replace|match)(?:All)?|search|split)$/.test(calledName(parent) ?? '');
  if (!ts.isVariableDeclaration(parent)) return !isAccess(parent);
  const isPrivate =
    parent.parent.flags & ts.NodeFlags.Const && !(ts.getCombinedModifierFlags(parent) & ts.ModifierFlags.Export);
  const isCopied = (use: ts.Node): boolean => ts.isVariableDeclaration(outermost(use).parent) || isPassedOn(use);
  return !isPrivate || (bindingOf(parent.name)?.references.some(isCopied) ?? true);
}

function isPattern(node: ts.Node): boolean {
  return ts.isRegularExpressionLiteral(node) || (ts.isCallOrNewExpression(node) && calledName(node) === 'RegExp');
}

function hasPosition(node: ts.Node): boolean {
  return isPattern(node) && /[gy]/.test(flagsOf(node));
}

/** Flags that are worked out may be any. */
function flagsOf(pattern: ts.Node): string {
  if (ts.isRegularExpressionLiteral(pattern)) return /\w*$/.exec(pattern.text)![0];
  const flags = (pattern as ts.NewExpression).arguments?.[1];
  return flags === undefined ? '' : ts.isStringLiteralLike(flags) ? flags.text : 'gy';
}
