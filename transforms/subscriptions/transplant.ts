// Writes an expression so that it means the same further out, even in a function that calls its own.
import { mayWrite } from '../../src/model/writes.js';
import { effectsOf } from '../../src/model/effects.js';
import { copyOf } from '../../src/edit/code.js';
import { styleOf } from '../../src/edit/style.js';
import { argumentFor } from '../../src/model/notifications/gates.js';
import type { Model } from '../../src/model/model.js';
import { assignmentsTo, bindingOf, scopeOf } from '../../src/analysis/syntax/scope.js';
import { contains, enclosingFunction, findAll, isAwait, isInvocation } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export interface Destination {
  host: ts.Node;
  /** The calls that lead from the host's function down to the expression's. */
  calls: ts.Node[];
  /** The declarations that the new code repeats. */
  locals: Set<ts.Node>;
}

/** Undefined if it needs a value that is not there, or does something that must not be done twice. */
export function transplant(model: Model, node: ts.Node, to: Destination): string | undefined {
  if (
    findAll(node, isAwait).length > 0 ||
    mayWrite(model, node) ||
    effectsOf(model)
      .summaryOf(node)
      .calls.some(({ row }) => row.outside === 'fresh')
  )
    return undefined;
  const usesThis = findAll(node, (each) => each.kind === ts.SyntaxKind.ThisKeyword).length > 0;
  if (usesThis && ts.findAncestor(node, ts.isClassLike) !== ts.findAncestor(to.host, ts.isClassLike)) return undefined;

  const swaps = new Map<ts.Node, string>();
  for (const name of findAll(node, ts.isIdentifier)) {
    const declaration = bindingOf(name)?.declaration;
    if (!declaration || contains(node, declaration) || to.locals.has(declaration) || isVisible(declaration, to.host))
      continue;
    const text = valueOfName(model, name, to);
    if (text === undefined) return undefined;
    swaps.set(name, name === node || /^[\w$.]+$|^['"`]/.test(text) ? text : `(${text})`);
  }
  return copyOf(node, swaps);
}

function isVisible(declaration: ts.Node, host: ts.Node): boolean {
  const isReady = declaration.end <= host.pos || enclosingFunction(declaration) !== enclosingFunction(host);
  return contains(scopeOf(declaration), host) && !contains(host, declaration) && isReady;
}

function valueOfName(model: Model, name: ts.Identifier, to: Destination): string | undefined {
  const binding = bindingOf(name)!;
  const { declaration } = binding;
  if (assignmentsTo(binding).length > 0) return undefined;
  const call = to.calls
    .filter(isInvocation)
    .find((each) => model.flow.callees(each).includes(enclosingFunction(declaration)!));
  const passed = call && ts.isParameter(declaration) ? argumentFor(declaration, call) : undefined;
  const source =
    passed ??
    (ts.isVariableDeclaration(declaration) || ts.isParameter(declaration) ? declaration.initializer : undefined);
  const isLocal = enclosingFunction(declaration) !== undefined;
  if (source && isLocal && !contains(source, name)) return transplant(model, source, to);
  // A constant of another file.
  const [value, other] = isLocal ? [] : model.flow.values(name);
  if (value?.kind !== 'string' || other) return undefined;
  const { quote } = styleOf(to.host);
  return /^[^'"\\\n\r]*$/.test(value.node.text) ? quote + value.node.text + quote : JSON.stringify(value.node.text);
}
