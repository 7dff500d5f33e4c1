// Private fields of SDK 1 that a public method or getter gives too.
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  type Access,
  enclosingFunction,
  findAll,
  isAccess,
  isAssignment,
  isTypeScript,
  nameOf,
  outermost,
  propertyNamed,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { lineStart } from '../../src/edit/style.js';
import { sdkValues } from '../../src/model/sdk.js';
import { declaredType, membersOfType, sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';

const OF_SERVER = new Map([
  ['_clientCapabilities', 'getClientCapabilities()'],
  ['_clientVersion', 'getClientVersion()'],
  ['_capabilities', 'getCapabilities()'],
  ['_transport', 'transport'],
]);
const OF_CLIENT = new Map([
  ['_serverCapabilities', 'getServerCapabilities()'],
  ['_serverVersion', 'getServerVersion()'],
  ['_instructions', 'getInstructions()'],
  ['_transport', 'transport'],
]);

/** False, with no edit made, for a field that has no public form or that is written to. */
export function usePublicForm(migration: Migration, access: Access): boolean {
  const { draft } = migration;
  const field = nameOf(access)!;
  const form = publicFormOf(migration, access.expression, field);
  if (!form || isChanged(access)) return false;

  const dot = access.questionDotToken ? '?.' : '.';
  if (ts.isPropertyAccessExpression(access)) migration.replace(access.name, form);
  else draft.replaceRange(access, access.expression.end, access.end, dot + form);
  if (isTypeScript(access)) {
    if (!dropAssertion(migration, access)) retypeMember(migration, access, field, form);
    dropExpectedError(migration, access);
  }
  for (const file of migration.files.filter(
    ({ fileName, text }) => migration.model.sources.isTest(fileName) && text.includes(field),
  ))
    for (const double of findAll(file, ts.isObjectLiteralExpression)) extendDouble(migration, double, field, form);
  return true;
}

/** `const { _clientVersion: client } = server`. False for a pattern that takes more than that. */
export function usePublicFormIn(migration: Migration, element: ts.BindingElement): boolean {
  const { parent: pattern } = element;
  const source =
    ts.isVariableDeclaration(pattern.parent) && !pattern.parent.type ? pattern.parent.initializer : undefined;
  const form = source && publicFormOf(migration, source, nameOf(element)!);
  if (!form || pattern.elements.length > 1 || element.initializer) return false;
  migration.replace(pattern, element.name.getText());
  const [open, close] = ts.isLeftHandSideExpression(source) ? ['', ''] : ['(', ')'];
  migration.draft.wrap(source, open, `${close}.${form}`);
  return true;
}

function publicFormOf({ flow }: Migration, owner: ts.Node, field: string): string | undefined {
  const forms = sdkValues(flow, owner, /./).map(({ path }) => {
    const isServer = /^(?:Server\(\)|McpServer\(\)\.server)$/.test(path);
    return (isServer ? OF_SERVER : path === 'Client()' ? OF_CLIENT : undefined)?.get(field);
  });
  return forms.every((each) => each === forms[0]) ? forms[0] : undefined;
}

export function isChanged(access: ts.Node): boolean {
  const use = outermost(access);
  const { parent } = use;
  if (ts.isPropertyAccessExpression(parent) || ts.isElementAccessExpression(parent)) return isChanged(parent);
  return ts.isDeleteExpression(parent) || (isAssignment(parent) && parent.left === use);
}

/** An assertion was there to get at the field. It goes, and so does a constant that only held it for such reads. */
function dropAssertion(migration: Migration, access: Access): boolean {
  const { flow, draft } = migration;
  const alias = bindingOf(access.expression);
  const declaration = alias && ts.isVariableDeclaration(alias.declaration) ? alias.declaration : undefined;
  const asserted = declaration?.initializer ?? access.expression;
  const owner = unwrap(asserted);
  const type = declaredType(flow, owner);
  const isPath = /^[\w$.]+$/.test(owner.getText()) && !asserted.getText().includes('!');
  // `as any` leaves the result untyped, which the code after it may rely on.
  const isAny = /\bas any\W*$/.test(asserted.getText());
  if (owner === asserted || isAny || !isPath || (type && !sdkTypeName(flow, type))) return false;
  if (declaration) {
    const isPublicRead = ({ parent }: ts.Node): boolean =>
      isAccess(parent) &&
      (OF_SERVER.has(nameOf(parent) ?? '') || OF_CLIENT.has(nameOf(parent) ?? '')) &&
      !isChanged(parent);
    const statement = declaration.parent.parent;
    const isAlone = ts.isVariableStatement(statement) && statement.declarationList.declarations.length === 1;
    const isLocal = alias!.references.every((use) => enclosingFunction(use) === enclosingFunction(statement));
    if (!isAlone || !isLocal || statement.modifiers || !alias!.references.every(isPublicRead)) return false;
    draft.remove(statement);
    migration.forget(statement);
  }
  migration.replace(access.expression, owner.getText());
  return true;
}

/** A type that was written to get at the field describes the public form instead, with the type that it had. */
function retypeMember({ flow, draft }: Migration, access: Access, field: string, form: string): void {
  const type = declaredType(flow, access.expression);
  const member = type && membersOfType(flow, type).find((each) => nameOf(each) === field);
  if (!member || !ts.isPropertySignature(member) || !member.type) return;
  if (!form.endsWith('()')) return draft.replace(member.name, form);
  draft.replaceRange(member, member.getStart(), (member.questionToken ?? member.name).end, form);
  if (member.questionToken) draft.wrap(member.type, '', ' | undefined');
}

/** The compiler refuses a `@ts-expect-error` above a line that has no error. */
function dropExpectedError({ draft }: Migration, access: Access): void {
  const { text, fileName } = access.getSourceFile();
  const end = lineStart(text, access.end);
  const start = lineStart(text, Math.max(0, end - 1));
  if (/^\s*\/\/\s*@ts-(?:expect-error|ignore)\b/.test(text.slice(start, end)))
    draft.edit(fileName, { start, end, text: '' });
}

function extendDouble({ draft }: Migration, double: ts.ObjectLiteralExpression, field: string, form: string): void {
  if (!propertyNamed(double, field) || propertyNamed(double, form.replace('()', ''))) return;
  draft.append(double, [`${form.endsWith('()') ? form : `get ${form}()`} { return this.${field}; }`]);
}
