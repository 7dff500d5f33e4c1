// The functions that a trusted package's middleware is configured with, and what it gives them.
import type { External, Value } from '../../analysis/flow/values.js';
import { parametersOf } from '../../analysis/syntax/calls.js';
import { type FunctionNode, isInvocation, nameOf, receiverOf } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { isNeutralPackage } from './middleware.js';
import type { Role } from './request-roles.js';

const BODY_PARSERS = /^(?:express|body-parser)$/;
const LOGGERS = /^(?:morgan|pino-http|express-winston)$/;
const PARSER_OPTIONS: Record<string, Role[]> = {
  type: ['request'],
  verify: ['request', 'nearRequest', 'body'],
  reviver: ['body', 'body'],
};

export interface Callback {
  fn: FunctionNode;
  /** Of its first parameters. Any other may lead to the request. */
  roles: Role[];
}

/** The callbacks in the options of these packages' middleware, and the options with one that cannot be read. */
export function callbacksOf(
  model: Model,
  externals: External[],
  own?: ts.Node,
): { callbacks: Callback[]; unread: ts.Node[] } {
  const given = [
    ...(own ? [own] : []),
    ...externals.flatMap(({ site }) => (site && isInvocation(site) && site.arguments) || []),
    ...externals.flatMap((each) => laterOptions(model, each)),
  ];
  const isAll = (packages: RegExp): boolean =>
    externals.length > 0 && externals.every(({ module }) => packages.test(module));
  const callbacks = given
    .flatMap((each) => functionsIn(model, each, !isAll(LOGGERS)))
    .map((fn) => ({ fn, roles: isAll(LOGGERS) ? [] : parametersOf(fn).map(roleByName) }));
  const isParser = externals.some(({ module }) => BODY_PARSERS.test(module));
  const unread: ts.Node[] = [];
  for (const [name, roles] of Object.entries(isParser ? PARSER_OPTIONS : isAll(LOGGERS) ? {} : { skip: [] }))
    for (const options of given)
      for (const value of optionOf(model, options, name)) {
        if (value.kind === 'function') callbacks.push({ fn: value.node, roles });
        if (value.kind === 'external' && value.module !== 'global' && !isNeutralPackage(value)) unread.push(options);
      }
  return { callbacks, unread };
}

function optionOf(model: Model, options: ts.Node, name: string): Value[] {
  return model.flow
    .values(options)
    .flatMap((each) => (each.kind === 'external' ? [] : model.flow.memberOf(each, name)));
}

/** The name only makes the proof stricter: what is called a request may not go to unknown code. */
function roleByName(parameter: ts.ParameterDeclaration): Role {
  return /^(?:req|request|ctx|c)$/.test(nameOf(parameter) ?? '') ? 'request' : 'nearRequest';
}

/** What a package's middleware is given apart from the call that makes it: `unless(options)`, and strategies. */
function laterOptions(model: Model, { module, path }: External): ts.Node[] {
  if (module !== 'passport' && !/unless/.test(path)) return [];
  const isOwn = (call: ts.CallExpression | ts.NewExpression): boolean =>
    model.flow.values(receiverOf(call) ?? call).some((each) => each.kind === 'external' && each.module === module);
  const given = model
    .callsNamed(/^(?:use|unless)$/)
    .filter(isOwn)
    .flatMap((call) => [...(call.arguments ?? [])]);
  const makers = given
    .flatMap((each) => model.flow.values(each))
    .flatMap((value) => (value.kind === 'external' && value.site && isInvocation(value.site) ? [value.site] : []));
  return [...given, ...makers.flatMap((call) => [...(call.arguments ?? [])])];
}

/** The functions among a package's options, such as the `skip` of a rate limiter. */
function functionsIn(model: Model, options: ts.Node, isDeep: boolean): FunctionNode[] {
  const members = new Set(model.flow.members(options, undefined));
  for (const value of members)
    if (isDeep && (value.kind === 'object' || value.kind === 'array'))
      model.flow.memberOf(value, undefined).forEach((each) => members.add(each));
  return [
    ...model.flow.functions(options),
    ...[...members].flatMap((each) => (each.kind === 'function' ? [each.node] : [])),
  ];
}
