// Session code is left out of the 2026 branch. A check of who the client is must never go with it.
import type { Model } from '../../src/model/model.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { concernsSession, isSessionId, usesTransports } from '../../src/model/state/sessions.js';
import { calledName, findAll, findOwn } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { NotConverted } from './rules.js';

const CREDENTIALS = /auth|token|key|cookie|secret/i;
const CHECKS = /auth|verif|valid|check|assert|ensure|require|limit|guard/i;

/** For an `if` that tests the session: the statements in it that a client without one must still pass. */
export function clientChecksIn(model: Model, { expression, thenStatement }: ts.IfStatement): readonly ts.Statement[] {
  const hasStatus = findAll(thenStatement, ts.isNumericLiteral).some(({ text }) => /^(?:401|402|403|429)$/.test(text));
  const makesCheck = findAll(thenStatement, ts.isCallExpression).some((call) => isCheck(model, call));
  if (!hasStatus && !makesCheck && !/unauthori[sz]ed|forbidden/i.test(thenStatement.getText())) return [];
  const isForNewClients = /^!\w+$/.test(expression.getText()) || /(?<![!\w])\w*init/i.test(expression.getText());
  const inner = ts.isBlock(thenStatement) ? thenStatement.statements : [thenStatement];
  if (isForNewClients && (makesCheck || inner.some(ts.isIfStatement))) return inner;
  // This counts sessions, or compares one's owner with the caller. Handles have a cap and an owner of their own.
  if (usesTransports(model, expression)) return [];

  const isAboutClient = (name: ts.Identifier): boolean => {
    const declaration = bindingOf(name)?.declaration;
    if (!declaration || isSessionId(model, name)) return false;
    if (ts.isParameter(declaration)) return CREDENTIALS.test(expression.getText());
    return (
      !concernsSession(model, name) ||
      (ts.isVariableDeclaration(declaration) && CREDENTIALS.test(declaration.getText()))
    );
  };
  if (!findAll(expression, ts.isIdentifier).some(isAboutClient)) return [];
  throw new NotConverted(
    expression,
    'this check of the client is mixed with a check of its session',
    'Make it two checks, with that of the client first.',
  );
}

/** Whether a statement that mentions the session answers the client, or may throw to refuse it. */
export function mayRefuse(model: Model, statement: ts.Statement): boolean {
  const responds = /^(?:await )?(?:res|reply|response)\.(?:status|writeHead|code|sendStatus)\(/.test(
    statement.getText(),
  );
  return (
    responds ||
    ts.isReturnStatement(statement) ||
    ts.isThrowStatement(statement) ||
    findOwn(statement, ts.isCallExpression).some((call) => isCheck(model, call))
  );
}

function isCheck(model: Model, call: ts.CallExpression): boolean {
  return (
    CHECKS.test(calledName(call) ?? '') &&
    !/session/i.test(calledName(call)!) &&
    call.arguments.some((argument) => !isSessionId(model, argument))
  );
}
