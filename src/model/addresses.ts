// Whether a server tells its users apart by where their requests come from.
import { bindingOf, declaredBindings } from '../analysis/syntax/scope.js';
import {
  calledName,
  contains,
  enclosingFunction,
  findAll,
  isAccess,
  isAssignment,
  isFunction,
  isInvocation,
  nameOf,
  pathOf,
} from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { effectsOf } from './effects.js';
import type { Model } from './model.js';
import { serversOf } from './servers/servers.js';

const MENTIONS_ADDRESS = /\bips?\b|remoteAddress|getConnInfo|forwarded-for/i;
const ADDRESS_HEADER = /^(?:x-forwarded-for|[\w-]+-ip)$/i;

/**
 * Follows the address, and what is looked up by it, to the function that builds a server. A rate limit, an allow list
 * or a log never takes it there, and their callers must keep their handles when they change networks.
 */
export function isToldApartByAddress(model: Model): boolean {
  const files = [...model.flow.files].filter(({ fileName }) => !model.sources.isTest(fileName));
  const found = new Set(
    files.filter(({ text }) => MENTIONS_ADDRESS.test(text)).flatMap((file) => findAll(file, isAddress)),
  );
  if (found.size === 0) return false;
  const builders = serversOf(model).flatMap(({ site }) =>
    ts.isClassLike(site) ? site : (enclosingFunction(site) ?? []),
  );
  const origins = new Set(found);
  const fields = new Set<string | undefined>();
  const usesOf = (declaration: ts.Node): ts.Node[] =>
    declaredBindings(declaration).flatMap(({ references }) => references);

  /** Where the value of an expression goes next. */
  function next(node: ts.Node): readonly ts.Node[] {
    const { parent } = node;
    if (ts.isBindingElement(node)) return bindingOf(node.name)?.references ?? [];
    if (ts.isVariableDeclaration(parent)) return usesOf(parent);
    if (ts.isReturnStatement(parent) || isFunction(parent)) {
      const fn = enclosingFunction(node)!;
      return isInvocation(fn.parent) ? [fn] : model.flow.callersOf(fn);
    }
    if (isAssignment(parent) && parent.right === node) {
      const name = nameOf(parent.left);
      if (!isAccess(parent.left)) return bindingOf(parent.left)?.references ?? [];
      if (!name || fields.has(name)) return [];
      fields.add(name);
      return model.flow.program.accessesNamed(name).filter((each) => !model.sources.isTest(pathOf(each)));
    }
    if (isInvocation(parent) && parent.expression !== node) {
      const { functions, row } = effectsOf(model).callAt(parent);
      const parameters = functions.flatMap((fn) => fn.parameters[parent.arguments!.indexOf(node as never)] ?? []);
      const isLookUp = row?.outside !== 'logs' && calledName(parent) !== 'child';
      return [...parameters, ...parameters.flatMap(usesOf), ...(isLookUp ? [parent] : [])];
    }
    return ts.isStatement(parent) || ts.isParameter(node) ? [] : [parent];
  }

  // A route that builds its server in place reads the address for other ends too, so only its handlers count.
  const reaches = (builder: ts.Node, node: ts.Node): boolean =>
    contains(builder, node) &&
    (ts.isParameter(node) ? node.parent === builder || node.parent.parent === builder : isInHandler(builder, node));
  for (const node of found) {
    if (!origins.has(node) && builders.some((builder) => reaches(builder, node))) return true;
    for (const each of next(node)) found.add(each);
  }
  return false;
}

function isAddress(node: ts.Node): boolean {
  if (ts.isStringLiteralLike(node)) return ADDRESS_HEADER.test(node.text);
  if (ts.isCallExpression(node)) return calledName(node) === 'getConnInfo';
  const owner = isAccess(node) ? node.expression : ts.isBindingElement(node) ? node.parent.parent : undefined;
  const name = owner && nameOf(node);
  return name === 'remoteAddress' || (/^ips?$/.test(name ?? '') && /\b(?:req|request|ctx)$/.test(owner!.getText()));
}

function isInHandler(builder: ts.Node, node: ts.Node): boolean {
  const registers = (each: ts.Node): boolean =>
    isFunction(each) &&
    isInvocation(each.parent) &&
    /^(?:register\w+|tool|prompt|resource|setRequestHandler)$/.test(calledName(each.parent) ?? '');
  return ts.findAncestor(node, (each) => (each === builder ? 'quit' : registers(each))) !== undefined;
}
