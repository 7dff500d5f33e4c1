// A server's tools one by one, however they are registered, and what each does to the world.
import { mutationsIn, isLazySetUp, ownEffect } from '../../src/model/effects.js';
import { memberOf } from '../../src/model/evaluate-member.js';
import { soundsLikeRead } from '../../src/model/library-effects.js';
import type { Model } from '../../src/model/model.js';
import { mutatedBy } from '../../src/model/places.js';
import { reachOf } from '../../src/model/reach.js';
import { type Handler, type ServerSite, handlersOf } from '../../src/model/servers.js';
import {
  type FunctionNode,
  findAll,
  findOwn,
  isFunction,
  isInvocation,
  nameOf,
  propertyNamed,
  valueOfProperty,
} from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { valueOf } from '../../src/model/values.js';

export interface Tool {
  /** Undefined for a handler whose tools cannot be told apart. */
  name: string | undefined;
  /** Where it is named. */
  at: ts.Node;
  servers: ServerSite[];
  /** The code that a call runs. */
  parts: ts.Node[];
  /** The literals that describe it. */
  definitions: ts.ObjectLiteralExpression[];
}

/** `evident` where its code or its annotations show an effect that a repeat would double. */
export type SideEffect = 'none' | 'possible' | 'evident';

export function toolsOf(model: Model): Tool[] {
  return model.memo(toolsOf, () =>
    handlersOf(model)
      .filter(({ method }) => method === 'tools/call')
      .flatMap((handler): Tool[] => {
        const { name, registration, servers, isDispatcher } = handler;
        const reach = [...reachOf(model, handler)];
        const split =
          name === undefined ? [...inTables(model, reach), ...(isDispatcher ? inBranches(model, handler) : [])] : [];
        if (split.length > 0) return split.map((tool) => ({ ...tool, servers }));
        const configs = isDispatcher ? [] : model.flow.values(registration.arguments[1]!);
        const definitions = configs.flatMap((value) => (value.kind === 'object' ? [value.node] : []));
        return [{ name, at: registration.arguments[0]!, servers, parts: reach, definitions }];
      }),
  );
}

function literalName(model: Model, object: ts.ObjectLiteralExpression): string | undefined {
  const property = propertyNamed(object, 'name');
  const names = property ? model.flow.strings(valueOfProperty(property)) : [];
  return names.length === 1 ? names[0] : undefined;
}

/** `{ name: 'x', handler() {} }`. */
function inTables(model: Model, reach: FunctionNode[]): Omit<Tool, 'servers'>[] {
  return reach.flatMap((fn) => {
    const object = ts.isPropertyAssignment(fn.parent) ? fn.parent.parent : fn.parent;
    if (!ts.isObjectLiteralExpression(object)) return [];
    const name = literalName(model, object);
    return name
      ? [{ name, at: propertyNamed(object, 'name')!, parts: [...reachOf(model, [fn])], definitions: [object] }]
      : [];
  });
}

/** `case 'x':` and `if (name === 'x')`. */
function inBranches(model: Model, { functions }: Handler): Omit<Tool, 'servers'>[] {
  const isName = (node: ts.Node): boolean => /(?:\bn|N)ame$/.test(node.getText());
  const branches = functions.flatMap((fn) =>
    findAll(fn, (node) => ts.isCaseClause(node) || ts.isIfStatement(node)).flatMap((node): [ts.Node, ts.Node][] => {
      if (ts.isCaseClause(node)) {
        const body = node.parent.clauses.find((clause) => clause.pos >= node.pos && clause.statements.length > 0);
        return body && isName(node.parent.parent.expression) ? [[node.expression, body]] : [];
      }
      const { expression: test, thenStatement } = node as ts.IfStatement;
      const isMatch = ts.isBinaryExpression(test) && /^===?$/.test(test.operatorToken.getText()) && isName(test.left);
      return isMatch ? [[test.right, thenStatement]] : [];
    }),
  );
  const listed = model.memo(inBranches, () =>
    [...model.flow.files]
      .flatMap((file) => findAll(file, ts.isObjectLiteralExpression))
      .filter((object) => propertyNamed(object, 'inputSchema')),
  );
  return branches.map(([at, body]) => {
    const [name] = model.flow.strings(at);
    return {
      name,
      at,
      parts: [body, ...reachOf(model, [body])],
      definitions: listed.filter((object) => name && literalName(model, object) === name),
    };
  });
}

export function sideEffectOf(model: Model, { name = '', parts, definitions }: Tool): SideEffect {
  const described = definitions.flatMap((object) => [
    object,
    ...['annotations', 'inputSchema']
      .flatMap((key) => memberOf(model.flow, valueOf('object', object), key))
      .flatMap((value) => (value.kind === 'object' ? [value.node] : [])),
  ]);
  const properties = described.flatMap((object) => findOwn(object, ts.isPropertyAssignment));
  const hint = (key: string): string | undefined =>
    properties.find((each) => nameOf(each) === key)?.initializer.getText();
  const hasOwnKey = properties.some((each) => /^idempoten(?:cy|ce)_?(?:key|token)$/i.test(nameOf(each) ?? ''));
  if (hasOwnKey || hint('readOnlyHint') === 'true' || hint('idempotentHint') === 'true') return 'none';
  if (hint('destructiveHint') === 'true' || hint('readOnlyHint') === 'false') return 'evident';

  const reach = new Set(parts.filter(isFunction));
  const effects = parts
    .flatMap((part) => findOwn(part, isInvocation))
    .filter((call) => !isLazySetUp(model, call) && !onlyNotifies(model, call))
    .map((call) => ownEffect(model, call));
  const changes = mutationsIn(model, parts).filter(
    (each) => !isLazySetUp(model, each.node) && mutatedBy(model, each, reach).places.size > 0,
  );
  const accumulates = changes.some(
    ({ kind, node }) =>
      (kind === 'appends' && !/\.add\b/.test(node.getText())) ||
      /^\S+\s*(?:\+\+|--|[-+]=)|^(?:\+\+|--)/.test(node.getText()),
  );
  if (accumulates || effects.includes('write'))
    return soundsLikeRead(name.replaceAll('-', '_')) ? 'possible' : 'evident';
  return changes.length > 0 || effects.includes('io') ? 'possible' : 'none';
}

/** Log messages and notifications do no harm when they come twice. */
function onlyNotifies(model: Model, call: ts.CallExpression | ts.NewExpression): boolean {
  return model.flow
    .values(call.expression)
    .some(
      (value) =>
        value.kind === 'external' && /^(?:sdk|support)$/.test(value.module) && !value.path.startsWith('Client()'),
    );
}
