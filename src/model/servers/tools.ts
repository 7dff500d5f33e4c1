// A server's tools one by one, however they are registered.
import { reachOf } from '../reach.js';
import type { Model } from '../model.js';
import { asMethodCall } from '../sdk.js';
import { type Handler, type ServerSite, handlersOf } from './servers.js';
import { type FunctionNode, findAll, findOwn, propertyNamed, valueOfProperty } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export interface Tool {
  /** Undefined for a handler whose tools cannot be told apart. */
  name: string | undefined;
  /** Where it is named. */
  at: ts.Node;
  servers: ServerSite[];
  /** The code that a call runs. Empty where that is not known. */
  parts: ts.Node[];
  /** The literals that describe it. */
  definitions: ts.ObjectLiteralExpression[];
}

type Found = Omit<Tool, 'servers'>;

export function toolsOf(model: Model): Tool[] {
  return model.memo(toolsOf, () =>
    handlersOf(model)
      .filter(({ method }) => method === 'tools/call')
      .flatMap((handler) => servedBy(model, handler).map((tool) => ({ ...tool, servers: handler.servers }))),
  );
}

function servedBy(model: Model, handler: Handler): Found[] {
  const { name, registration, isDispatcher } = handler;
  const reach = reachOf(model, handler);
  const split =
    name === undefined ? [...inTables(model, reach), ...(isDispatcher ? inBranches(model, reach) : [])] : [];
  if (split.length > 0) {
    const others = isDispatcher
      ? listedTools(model).filter((each) => !split.some((tool) => tool.name === each.name))
      : [];
    return [...split, ...others];
  }
  const configs = isDispatcher ? [] : model.flow.values(asMethodCall(registration).args[1]!);
  const definitions = configs.flatMap((value) => (value.kind === 'object' ? [value.node] : []));
  return [{ name, at: asMethodCall(registration).args[0]!, parts: [...reach], definitions }];
}

/** The object literals that have one literal `name`. */
function namedObjects(model: Model): Found[] {
  return model.memo(namedObjects, () =>
    [...model.flow.files]
      .flatMap((file) => findAll(file, ts.isObjectLiteralExpression))
      .flatMap((object) => {
        const at = propertyNamed(object, 'name');
        const [name, other] = at ? model.flow.strings(valueOfProperty(at)) : [];
        return at && name && !other ? [{ name, at, parts: [], definitions: [object] }] : [];
      }),
  );
}

function listedTools(model: Model): Found[] {
  return model.memo(listedTools, () =>
    namedObjects(model).filter(({ definitions }) => propertyNamed(definitions[0]!, 'inputSchema')),
  );
}

/** `{ name: 'x', handler }`. */
function inTables(model: Model, reach: Set<FunctionNode>): Found[] {
  return namedObjects(model).flatMap((tool) => {
    const members = tool.definitions[0]!.properties.flatMap((each) => model.flow.functions(valueOfProperty(each)));
    const handlers = members.filter((fn) => reach.has(fn));
    return handlers.length > 0 ? [{ ...tool, parts: [...reachOf(model, handlers)] }] : [];
  });
}

/** `case 'x':` and `if (name === 'x')`, for the names that the server lists. */
function inBranches(model: Model, reach: Set<FunctionNode>): Found[] {
  const branches = [...reach].flatMap((fn) => findOwn(fn, (node) => ts.isCaseClause(node) || ts.isIfStatement(node)));
  return branches.flatMap((branch) => {
    const [subject, at, body] = comparedBy(branch) ?? [];
    const [name] = at && /(?:\bn|N)ame$|\btool$/.test(subject!.getText()) ? model.flow.strings(at) : [];
    const listed = listedTools(model).find((tool) => tool.name === name);
    return listed ? [{ ...listed, at: at!, parts: [body!, ...reachOf(model, [body!])] }] : [];
  });
}

function comparedBy(branch: ts.Node): [subject: ts.Node, value: ts.Node, body: ts.Node] | undefined {
  if (ts.isCaseClause(branch)) {
    const body = branch.parent.clauses.find((clause) => clause.pos >= branch.pos && clause.statements.length > 0);
    return body && [branch.parent.parent.expression, branch.expression, body];
  }
  const { expression: test, thenStatement } = branch as ts.IfStatement;
  const isEquality = ts.isBinaryExpression(test) && /^===?$/.test(test.operatorToken.getText());
  return isEquality ? [test.left, test.right, thenStatement] : undefined;
}
