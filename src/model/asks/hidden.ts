// Library calls that the table takes for pure, but that depend on how their receiver was made or on the process.
import { isPure } from '../../analysis/effects/summary.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import type { Flow } from '../../analysis/flow/flow.js';
import { type Value, isExternal, siteOf } from '../../analysis/flow/values.js';
import type { Row } from '../../analysis/library/row.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  calledName,
  findAll,
  findOwn,
  isAccess,
  isFunction,
  nameOf,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { supportCallee } from '../sdk.js';

const PARSES = /^(?:(?:safeP|p)arse(?:Async)?|validate(?:Sync)?)$/;
/** These start at the beginning of the text, wherever the pattern last matched. */
const REWINDS = /^(?:replace(?:All)?|match(?:All)?|search|split)$/;

/** What a client, a pool, a process or a signal says of itself. The library changes these, and no code of the project. */
const STATUS =
  /^(?:aborted|status|readyState|connected|is(?:Open|Ready)|open|closed|destroyed|killed|exitCode|inTransaction|\w+Count)$/;

/** Whether a property is the status of a library's object, which matters if that outlives the call. */
export function isStatus(flow: Flow, node: ts.Node): boolean {
  const isLive = (owner: Value): boolean =>
    owner.kind === 'external' &&
    owner.site !== undefined &&
    !/^(?:sdk|support|builtin)$/.test(owner.module) &&
    (owner.module !== 'global' || owner.path.startsWith('Abort'));
  return isAccess(node) && STATUS.test(nameOf(node) ?? '') && flow.values(node.expression).some(isLive);
}

/** Whether a second run of a pure call may give something else, or have an effect. */
export function hasHiddenState(model: Model, call: ts.CallExpression): boolean {
  const { flow } = model;
  const name = calledName(call) ?? '';
  const receiver = receiverOf(call);
  if (receiver && /^(?:test|exec)$/.test(name)) return mayKeepPosition(model, receiver);
  if (PARSES.test(name) && flow.values(call.expression).some(isOfSchemas))
    return impureCallbackIn(model, [call.expression, ...call.arguments.slice(0, -1)]) !== undefined;
  const readsFolder = (each: Value): boolean => isExternal(each, 'path', /^resolve$/) || name === 'cwd';
  return /^(?:cwd|resolve)$/.test(name) && flow.values(call.expression).some(readsFolder) && changesFolder(model);
}

/** `dayjs(when)` and `format(when)` take the present time if `when` is undefined, and `Date(when)` always does. */
export function mayReadClock(flow: Flow, call: ts.CallExpression, { dependsOn }: Row): boolean {
  const isGiven = (argument: ts.Node): boolean => {
    const node = unwrap(argument);
    const declaration = bindingOf(node)?.declaration;
    if (declaration && ts.isVariableDeclaration(declaration) && declaration.parent.flags & ts.NodeFlags.Const)
      return declaration.initializer !== undefined && declaration.end <= node.pos && isGiven(declaration.initializer);
    if (ts.isBinaryExpression(node))
      return /^(?:\?\?|\|\|)$/.test(node.operatorToken.getText())
        ? isGiven(node.right)
        : /^[-+*/]$/.test(node.operatorToken.getText());
    if (ts.isCallExpression(node) && supportCallee(flow, node) === 'rememberNow') return true;
    return (
      ts.isLiteralExpression(node) || ts.isTemplateExpression(node) || ts.isNewExpression(node) || makesDate(flow, node)
    );
  };
  return dependsOn === 'clock' && (call.expression.getText() === 'Date' || !isGiven(call.arguments[0]!));
}

/** `dayjs()` and `moment()`, which also take the time as a number. */
export function makesDate(flow: Flow, node: ts.Node): node is ts.CallExpression {
  const callees = ts.isCallExpression(node) ? flow.values(node.expression) : [];
  return (
    callees.length > 0 &&
    callees.every(
      (each) => each.kind === 'external' && /^(?:dayjs|moment)/.test(each.module) && /^(?:utc)?$/.test(each.path),
    )
  );
}

/** A `default`, a `transform` or a refinement in some schemas that does more than compute. */
export function impureCallbackIn(model: Model, schemas: readonly ts.Node[]): ts.Node | undefined {
  const { flow } = model;
  const parts = new Set<ts.Node>(schemas);
  for (const part of parts) {
    for (const name of findAll(part, ts.isIdentifier))
      for (const each of declarationsOf(model, name))
        if (ts.isVariableDeclaration(each) && each.initializer && !isFunction(each.initializer))
          parts.add(each.initializer);
    // A schema may also come from a parameter, a table or a function of the project.
    for (const use of findOwn(part, (node) => ts.isIdentifier(node) || isAccess(node) || ts.isCallExpression(node)))
      for (const site of flow.values(use).filter(isOfSchemas).map(siteOf)) if (site) parts.add(wholeChain(site));
  }
  const callbacks = [...parts]
    .flatMap((part) => findOwn(part, ts.isCallExpression))
    .filter(({ expression }) => flow.values(expression).some(isOfSchemas))
    .flatMap((call) => [...call.arguments]);
  return callbacks.find((each) => {
    const isFresh = flow
      .values(each)
      .some((value) => value.kind === 'external' && /(?:random\w*|now|uuid\w*|v4|nanoid)$/i.test(value.path));
    return isFresh || !isPure(effectsOf(model).summaryOf(flow.functions(each)));
  });
}

function isOfSchemas(value: Value): boolean {
  return value.kind === 'external' && /^(?:zod|valibot|arktype|yup|joi)/.test(value.module);
}

function wholeChain(node: ts.Node): ts.Node {
  const { parent } = node;
  return (isAccess(parent) || ts.isCallExpression(parent)) && parent.expression === node ? wholeChain(parent) : node;
}

/** With the flag `g` or `y`, a pattern goes on from its last match, so the same test can pass and then fail. */
function mayKeepPosition(model: Model, pattern: ts.Node): boolean {
  if (isPattern(unwrap(pattern))) return false;
  const made = declarationsOf(model, pattern).map((each) =>
    ts.isVariableDeclaration(each) && each.parent.flags & ts.NodeFlags.Const ? each.initializer : undefined,
  );
  if (made.length > 0 && made.every((each) => each && isPattern(each))) return made.some((each) => isSticky(each!));
  // The flow does not tell patterns apart, so this may be any that the program keeps.
  const isKept = (node: ts.Node): boolean =>
    isSticky(node) && !(ts.isCallExpression(node.parent) && REWINDS.test(calledName(node.parent) ?? ''));
  return model.memo(mayKeepPosition, () => [...model.flow.files].some((file) => findAll(file, isKept).length > 0));
}

function isPattern(node: ts.Node): boolean {
  return ts.isRegularExpressionLiteral(node) || (ts.isNewExpression(node) && calledName(node) === 'RegExp');
}

function isSticky(node: ts.Node): boolean {
  if (ts.isRegularExpressionLiteral(node)) return /[gy]\w*$/.test(node.text);
  const flags = isPattern(node) ? (node as ts.NewExpression).arguments?.[1] : undefined;
  return flags !== undefined && (!ts.isStringLiteralLike(flags) || /[gy]/.test(flags.text));
}

function changesFolder({ flow }: Model): boolean {
  return [...flow.files].some(({ text }) => text.includes('chdir'));
}
