// What the handshake of a hand-rolled HTTP server remembers outside any session. It now runs for each 2026 request.
import { code, copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { lastingChanges } from '../../src/model/hand-rolled/handshake.js';
import type { Endpoint } from '../../src/model/hand-rolled/servers.js';
import { sessionsOf } from '../../src/model/hand-rolled/sessions.js';
import type { Model } from '../../src/model/model.js';
import { type Binding, bindingOf } from '../../src/analysis/syntax/scope.js';
import { isAccess, isAssignment, isTypeScript, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { SHARED_CLIENT } from './hand-rolled-rules.js';

export function separateClients(model: Model, draft: Draft, endpoint: Endpoint): Report[] {
  const sessions = sessionsOf(model, endpoint);
  const isApart = (target: ts.Node): boolean =>
    ts.isElementAccessExpression(target) ||
    (isAccess(target) &&
      model.flow.values(target.expression).some((value) => value.kind === 'cell' || sessions?.values.has(value)));
  const remembered = lastingChanges(model, endpoint, new RegExp(`^${endpoint.introducedBy}$`))
    .filter(isAssignment)
    .filter(({ left, right }) => /clientInfo|capabilities/i.test(right.getText()) && !isApart(left));

  return remembered.flatMap((assignment): Report[] => {
    const binding = bindingOf(assignment.left);
    const report = SHARED_CLIENT.at(assignment, 'field');
    if (!binding || !isOwnStatement(binding)) return binding || isRead(endpoint, assignment) ? [report] : [];
    rewrite(draft, binding);
    draft.ifSkipped.push(report);
    return [];
  });
}

function isRead({ code: nodes }: Endpoint, { left }: ts.BinaryExpression): boolean {
  return [...nodes].some(
    (node) => node !== left && isAccess(node) && nameOf(node) === nameOf(left) && !/\bparams\b/.test(node.getText()),
  );
}

/** A `let` that stands alone, stays in its file, and has a type that can be named. */
function isOwnStatement({ declaration, references }: Binding): boolean {
  if (!ts.isVariableDeclaration(declaration) || !ts.isVariableStatement(declaration.parent.parent)) return false;
  const { declarationList, modifiers } = declaration.parent.parent;
  const isExported =
    modifiers !== undefined ||
    references.some(({ parent }) => ts.isExportSpecifier(parent) || ts.isTypeQueryNode(parent));
  const isTyped =
    !isTypeScript(declaration) ||
    declaration.type !== undefined ||
    !/^(?:null|undefined)$/.test(declaration.initializer?.getText() ?? 'undefined');
  return declarationList.declarations.length === 1 && !isExported && isTyped;
}

function rewrite(draft: Draft, { name, declaration, references }: Binding): void {
  const { type, initializer, parent } = declaration as ts.VariableDeclaration;
  const start = initializer && copyOf(initializer);
  const callee = draft.support(declaration, 'state', 'perClient') + (type ? `<${copyOf(type)}>` : '');
  const initial = start ? `, () => ${start.startsWith('{') ? `(${start})` : start}` : '';
  draft.replace(parent, code(parent)`const ${name} = ${callee}(${quoted(parent, name)}${initial})`);
  for (const reference of references) draft.replace(reference, `${name}.value`);
}
