// Whether a call acts on the world outside the process.
import { type Call, calleeOf } from '../analysis/library/call-row.js';
import { nameOf } from '../analysis/syntax/syntax.js';
import type { ts } from '../analysis/syntax/typescript.js';
import { effectsOf, isOurs } from './effects.js';
import type { Model } from './model.js';

/** `evident` where a repeat would plainly double something. */
export type SideEffect = 'none' | 'possible' | 'evident';

const WRITING_NAME =
  /(?:^|(?<=[a-z_]))(?:[Cc]reate|[Uu]pdate|[Dd]elete|[Rr]emove|[Ii]nsert|[Uu]psert|[Ww]rite|[Aa]ppend|[Ss]end|[Pp]ost|[Pp]ut|[Pp]atch|[Ss]ave|[Pp]ublish|[Cc]harge|[Ii]ncr|[Ii]ncrement|[Ss]pawn|exec(?:File)?)(?![a-z])/;
const WRITING_TEXT = /['"`]\s*(?:post|put|patch|delete|insert|update|replace)\b/i;

/** Apart from the project's functions that it runs. A name can only make an unknown call look worse. */
export function writeAt(model: Model, call: Call): SideEffect {
  const { row, unknown } = effectsOf(model).callAt(call);
  if (row?.outside !== 'writes' || (unknown && isOurs(model, call))) return 'none';
  const callee = calleeOf(call);
  const isEvident = unknown
    ? WRITING_NAME.test(nameOf(callee) ?? callee.getText())
    : !row.dependsOn || WRITING_TEXT.test(call.getText()) || nameOf(callee) === 'run';
  return isEvident ? 'evident' : 'possible';
}

/** Whether some code, with all that it runs, may change anything that it did not make. */
export function mayWrite(model: Model, code: ts.Node): boolean {
  const summary = effectsOf(model).summaryOf(code);
  return summary.calls.some(({ node }) => writeAt(model, node) !== 'none') || summary.writes.length > 0;
}
