// The store and the handle's name are chosen when a server is migrated. A later flag must not seem to have worked.
import { type Report, type Rule, reportAt } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import type { Settings } from '../settings.js';

const ENABLES_HANDLES = /\benable(?:Session)?Handles\b/;

const OTHER_STORE: Rule = {
  rule: 'settings-differ',
  severity: 'blocker',
  message: 'This server was migrated with the memory store, and --store redis cannot change that afterwards.',
  fix: 'Run --store redis on the code as it was before its handles, or leave the flag out.',
};

function otherName(name: string): Rule {
  return {
    ...OTHER_STORE,
    message: `This server's handle has another name than "${name}", and --handle-name cannot change that afterwards.`,
    fix: 'Set `argument` and `createTool` in these options, or leave the flag out.',
  };
}

export function settingsDiffer(model: Model, { store, handleName }: Settings): Report[] {
  if ((store === 'memory' && handleName === undefined) || !model.mentions(ENABLES_HANDLES)) return [];
  const calls = model
    .callsNamed(/Handles$/)
    .filter((call) => ENABLES_HANDLES.test(supportCallee(model.flow, call) ?? ''));
  return calls.flatMap((call) => {
    const options = call.arguments?.at(-1)?.getText() ?? '';
    const argument = /\bargument: ['"]([^'"]+)/.exec(options)?.[1] ?? 'handle';
    return [
      ...(store === 'redis' && /\bmemoryStore\b/.test(options) ? [reportAt(call, OTHER_STORE)] : []),
      ...(handleName !== undefined && handleName !== argument ? [reportAt(call, otherName(handleName))] : []),
    ];
  });
}
