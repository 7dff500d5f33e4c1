// Library calls that the table takes for pure, but that depend on how their receiver was made or on the process.
import { ownerOf } from '../../analysis/effects/scope.js';
import { isPure } from '../../analysis/effects/summary.js';
import { DEEP } from '../../analysis/effects/trace.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import type { Flow } from '../../analysis/flow/flow.js';
import { type Value, isExternal, siteOf } from '../../analysis/flow/values.js';
import { isCall } from '../../analysis/library/call-row.js';
import type { Row } from '../../analysis/library/row.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  calledName,
  findAll,
  findOwn,
  isAccess,
  isFunction,
  nameOf,
  outermost,
  propertyNamed,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { supportCallee } from '../sdk.js';

const PARSES = /^(?:(?:safeP|p)arse(?:Async)?|validate(?:Sync)?)$/;
/** One value does as well as another for a session, but a second round would not get the first one's. */
const DIFFERS =
  /^(?:os (?:hostname|networkInterfaces)|(?:crypto|global) (?:.*\.)?(?:sign|encrypt|wrapKey)|global .*(?:AbortSignal\.timeout|\.deref|\.throwIfAborted))$/;
const PARSES_TEXT = /^from(?:ISO|SQL)$/;
const READS_FOLDER = /^(?:cwd|resolve|relative|pathToFileURL)$/;

/** What a client, a pool, a process or a signal says of itself. The library changes these, and no code of the project. */
const STATUS =
  /^(?:aborted|reason|status|readyState|connected|is(?:Open|Ready)|open|closed|destroyed|killed|exitCode|inTransaction|\w+Count)$/;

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
  if (
    flow.values(call.expression).some((each) => each.kind === 'external' && DIFFERS.test(`${each.module} ${each.path}`))
  )
    return true;
  if (name === 'getStore') return holdsFreshValue(model, call);
  if (PARSES.test(name) && flow.values(call.expression).some(isOfSchemas))
    return impureCallbackIn(model, [call.expression, ...call.arguments.slice(0, -1)]) !== undefined;
  const readsFolder = (each: Value): boolean => isExternal(each, 'path', /./) || !name.startsWith('re');
  return READS_FOLDER.test(name) && flow.values(call.expression).some(readsFolder) && changesFolder(model);
}

/** Each round is a request, for which a middleware may put a new id or the time in an `AsyncLocalStorage`. */
function holdsFreshValue(model: Model, read: ts.CallExpression): boolean {
  const [{ flow }, effects] = [model, effectsOf(model)];
  const own = flow.values(receiverOf(read) ?? read);
  const { parent } = outermost(read);
  const path = [(isAccess(parent) && nameOf(parent)) || [], DEEP].flat();
  const isFresh = (node: ts.Node): boolean => isCall(node) && effects.callAt(node).row?.outside === 'fresh';
  return model.callsNamed(/^(?:run|enterWith)$/).some((call) => {
    const [store, owner] = [call.arguments?.[0], ts.isCallExpression(call) && receiverOf(call)];
    if (!store || !owner || !flow.values(owner).some((each) => own.includes(each))) return false;
    return [...effects.sourcesOf(store, effects.summaryOf(ownerOf(call)).scope, path).through].some(isFresh);
  });
}

/** A date takes from the clock what it is not given: `dayjs(when)` all if `when` is undefined, and `10:30` its day. */
export function mayReadClock(flow: Flow, call: ts.CallExpression, { dependsOn }: Row): boolean {
  if (dependsOn !== 'clock') return false;
  const name = calledName(call) ?? '';
  const isText = PARSES_TEXT.test(name);
  const isGiven = (argument: ts.Node): boolean => {
    const node = unwrap(argument);
    const declaration = bindingOf(node)?.declaration;
    if (declaration && ts.isVariableDeclaration(declaration) && declaration.parent.flags & ts.NodeFlags.Const)
      return declaration.initializer !== undefined && declaration.end <= node.pos && isGiven(declaration.initializer);
    if (ts.isCallExpression(node) && supportCallee(flow, node) === 'rememberNow') return true;
    if (ts.isObjectLiteralExpression(node)) return propertyNamed(node, 'year') !== undefined;
    if (isText) return /^['"`]\d{4}-/.test(node.getText());
    if (ts.isBinaryExpression(node))
      return /^(?:\?\?|\|\|)$/.test(node.operatorToken.getText())
        ? isGiven(node.right)
        : /^[-+*/]$/.test(node.operatorToken.getText());
    return (
      ts.isLiteralExpression(node) || ts.isTemplateExpression(node) || ts.isNewExpression(node) || makesDate(flow, node)
    );
  };
  const [time, format] = call.arguments;
  if (format && (name === 'fromFormat' || (makesDate(flow, call) && !isText))) {
    const { values, unknowns } = flow.traceStrings(format);
    if (unknowns.length > 0 || !values.every((each) => /[yY]{2}|^[xX]$/.test(each))) return true;
  }
  return call.expression.getText() === 'Date' || (name !== 'fromFormat' && !isGiven(time!));
}

/** `dayjs()`, `moment()` and `DateTime.fromISO()`, which can be given their first argument through `rememberNow`. */
export function makesDate(flow: Flow, node: ts.Node): node is ts.CallExpression {
  const callees = ts.isCallExpression(node) ? flow.values(node.expression) : [];
  const isMaker = (each: Value): boolean =>
    each.kind === 'external' &&
    /^(?:(?:dayjs|moment)\S* (?:utc)?|luxon DateTime\.from(?:ISO|SQL))$/.test(`${each.module} ${each.path}`);
  return callees.length > 0 && callees.every(isMaker);
}

/** Whether that is all it takes. A format may leave out the date. */
export function takesTimeOnly(flow: Flow, node: ts.Node): boolean {
  if (!makesDate(flow, node) || node.arguments.some(ts.isSpreadElement)) return false;
  return node.arguments.length < 2 || PARSES_TEXT.test(calledName(node) ?? '');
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
    return (
      isFresh ||
      /\.(?:min|max|greater|less)\(.now.\)$/.test(each.parent.getText()) ||
      !isPure(effectsOf(model).summaryOf(flow.functions(each)))
    );
  });
}

function isOfSchemas(value: Value): boolean {
  return value.kind === 'external' && /^(?:zod|valibot|arktype|yup|joi)/.test(value.module);
}

function wholeChain(node: ts.Node): ts.Node {
  const { parent } = node;
  return (isAccess(parent) || ts.isCallExpression(parent)) && parent.expression === node ? wholeChain(parent) : node;
}

function changesFolder({ flow }: Model): boolean {
  return [...flow.files].some(({ text }) => text.includes('chdir'));
}
