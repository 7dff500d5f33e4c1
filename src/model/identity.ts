// The request headers that a server's own code reads, any of which may be what tells its users apart.
import type { Value } from '../analysis/flow/values.js';
import { bindingOf } from '../analysis/syntax/scope.js';
import {
  calledName,
  isAccess,
  isInvocation,
  nameOf,
  outermost,
  receiverOf,
  unwrap,
  valueOfProperty,
  walk,
} from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { CREDENTIAL, INCIDENTAL } from '../support/requests/caller.js';
import type { Model } from './model.js';

export interface HeaderReads {
  /** Those that the support modules would not take for credentials by their names, each with a place that reads it. */
  names: Map<string, ts.Node>;
  /** The first place that reads one that they would. */
  credential?: ts.Node;
  /** A place that may read any header. */
  untraced?: ts.Node;
}

const OUTGOING = /^(?:res|response|reply|config|init|options)$/;
const HEADER_NAME = /^[a-z0-9][\w-]*$/;

export function identifyingHeadersOf(model: Model, folder: string): HeaderReads {
  return model.memo(`identifyingHeaders:${folder}`, () => {
    const { flow, tree } = model;
    const reads: HeaderReads = { names: new Map() };
    const followed = new Set<ts.Node>();

    function note(name: string, at: ts.Node): void {
      const lower = name.toLowerCase();
      if (!HEADER_NAME.test(lower) || INCIDENTAL.test(lower)) return;
      if (CREDENTIAL.test(lower)) reads.credential ??= at;
      else if (!reads.names.has(lower)) reads.names.set(lower, at);
    }

    function noteKey(key: ts.Node | undefined, at: ts.Node): void {
      const isLowered = key && ts.isCallExpression(key) && calledName(key) === 'toLowerCase';
      const found = key && flow.traceStrings(isLowered ? receiverOf(key)! : key);
      found?.values.forEach((name) => note(name, at));
      if (!found || found.unknowns.length > 0) reads.untraced ??= at;
    }

    /** Follows a variable or a parameter that holds the headers. */
    function followName(name: ts.BindingName): void {
      if (ts.isIdentifier(name)) return bindingOf(name)?.references.forEach(follow);
      for (const each of name.elements) {
        const key = ts.isBindingElement(each) && !each.dotDotDotToken && nameOf(each);
        if (key) note(key, each);
        else reads.untraced ??= each;
      }
    }

    function follow(headers: ts.Node): void {
      const node = outermost(headers);
      const { parent } = node;
      if (
        followed.has(node) ||
        (ts.isBinaryExpression(parent) && !/\?\?|\|\||^=$/.test(parent.operatorToken.getText()))
      )
        return;
      followed.add(node);
      if (isLogged(node)) return;
      if (ts.isElementAccessExpression(parent) && parent.expression === node)
        noteKey(parent.argumentExpression, parent);
      else if (ts.isPropertyAccessExpression(parent)) {
        const call = ts.isCallExpression(parent.parent) && parent.parent.expression === parent && parent.parent;
        if (!call) note(parent.name.text, parent);
        else if (parent.name.text === 'get') noteKey(call.arguments[0], call);
        else if (!/^(?:has|set|append|delete)$/.test(parent.name.text)) reads.untraced ??= call;
      } else if (ts.isVariableDeclaration(parent)) followName(parent.name);
      else if (ts.isBinaryExpression(parent) && parent.operatorToken.getText() !== '=') follow(parent);
      else if (isInvocation(parent)) {
        const parameters = flow
          .callees(parent)
          .map((fn) => fn.parameters[parent.arguments!.indexOf(node as ts.Expression)]);
        if (parameters.length === 0) reads.untraced ??= parent;
        for (const parameter of parameters) if (parameter) followName(parameter.name);
      } else if (!ts.isIfStatement(parent) && !ts.isPrefixUnaryExpression(parent)) reads.untraced ??= parent;
    }

    /** A request is made by a framework, and so comes from outside the project. */
    function isRequest(node: ts.Node): boolean {
      if (OUTGOING.test(lastName(node))) return false;
      const isNamedSo = /^(?:req|request|requestInfo|raw)$/.test(lastName(node));
      return (
        isNamedSo ||
        (ts.isIdentifier(node) && flow.trace(node).unknowns.some(({ reason }) => reason === 'outside-caller'))
      );
    }

    function visit(node: ts.Node): void {
      if (isAccess(node) && nameOf(node) === 'headers' && isRequest(node.expression)) follow(node);
      else if (
        isAccess(node) &&
        /^(?:host|hostname|subdomains)$/.test(nameOf(node) ?? '') &&
        isRequest(node.expression)
      )
        for (const name of ['host', 'x-forwarded-host']) note(name, node);
      else if (ts.isBindingElement(node) && nameOf(node) === 'headers') {
        const owner = node.parent.parent;
        if (ts.isVariableDeclaration(owner) && owner.initializer && isRequest(owner.initializer)) followName(node.name);
      } else if (ts.isCallExpression(node) && /^(?:get|header)$/.test(calledName(node) ?? '')) {
        const receiver = receiverOf(node);
        const isGetter = node.arguments.length < 2 && receiver && /^(?:req|request|ctx)$/.test(lastName(receiver));
        if (isGetter) noteKey(node.arguments[0], node);
        else if (receiver && node.arguments.length === 1 && isRequest(receiver)) {
          const [name] = node.arguments as unknown as [ts.Node];
          if (ts.isStringLiteralLike(name) || flow.values(name).some(isFromEnvironment)) noteKey(name, node);
        }
      } else if (namesHeaderForLibrary(node)) noteKey(node, node);
    }

    const mcpFiles = new Set(model.files);
    for (const file of flow.files) {
      const isOwn = tree.packageOf(file.fileName).folder === folder || !mcpFiles.has(file);
      if (isOwn && !model.sources.isTest(file.fileName) && /header|\.host|\.subdomains|\.get\(|['"]x-/i.test(file.text))
        walk(file, visit);
    }
    return reads;
  });
}

/** As in `new Strategy({ header: 'Badge' })` or `fromHeader(name)`. Headers that are sent are keys, or come first. */
function namesHeaderForLibrary(node: ts.Node): boolean {
  const { parent } = node;
  const isText = ts.isStringLiteralLike(node);
  if (!ts.isExpression(node) || (ts.isLiteralExpression(node) && !isText)) return false;
  const isCustom = isText && /^x-/i.test(node.text);
  if (isInvocation(parent)) {
    const name = calledName(parent) ?? '';
    return name === 'fromHeader'
      ? parent.arguments?.[0] === node
      : isCustom && !/^(?:set|append|disable|header)|Header$/.test(name);
  }
  if (!ts.isObjectLiteralElement(parent) || valueOfProperty(parent as ts.ObjectLiteralElementLike) !== node)
    return false;
  const key = nameOf(parent) ?? '';
  return isText
    ? isCustom || /header(?:name)?$/i.test(key)
    : isInvocation(parent.parent.parent) && /^header$|headername$/i.test(key);
}

function isFromEnvironment(value: Value): boolean {
  return value.kind === 'external' && /\benv\b/.test(value.path);
}

function lastName(node: ts.Node): string {
  const inner = unwrap(node);
  return (ts.isIdentifier(inner) ? inner.text : nameOf(inner)) ?? '';
}

/** Whether a value is an argument of a statement such as `logger.debug(…)`, which admits nobody. */
function isLogged(node: ts.Node): boolean {
  const statement = ts.findAncestor(node, (each) => ts.isStatement(each) || ts.isFunctionLike(each))!;
  const call = ts.isExpressionStatement(statement) ? statement.expression : undefined;
  return (
    call !== undefined &&
    ts.isCallExpression(call) &&
    /^(?:log|trace|debug|info|warn|error)$/.test(calledName(call) ?? '')
  );
}
