import { basename, dirname, join, posix, relative } from 'node:path';
import type { Plan } from '../plan/types.js';
import {
  type ScriptManifest,
  installCommand,
  installFolders,
  managerCommand,
  manifestIn,
  packageManagerOf,
} from '../workspace/package-manager.js';
import { shellWords } from './text.js';

/** What to run once a plan is written: install, build and verify. `program` is how the user starts this tool. */
export async function commandsAfterWrite(plan: Plan, program: readonly string[], cwd: string): Promise<string[]> {
  const manifest = manifestIn(plan.root);
  const agent = await packageManagerOf(plan.root);
  const folder = relative(cwd, plan.root);
  const changed = plan.files.flatMap(({ path }) =>
    basename(path) === 'package.json' ? dirname(join(plan.root, path)) : [],
  );
  const installs = (changed.length > 0 ? installFolders(plan.root, changed) : []).map(async (each) => {
    const install = shellWords(installCommand(await packageManagerOf(each)));
    return each === plan.root ? install : `(${shellWords(['cd', relative(plan.root, each)])} && ${install})`;
  });
  return [
    ...(folder === '' ? [] : [shellWords(['cd', folder])]),
    ...(await Promise.all(installs)),
    ...(manifest.scripts?.build ? [shellWords(managerCommand(agent, 'run', 'build'))] : []),
    ...verifyArguments(plan, manifest).map((words) => `${shellWords([...program, 'verify'])} ${words}`),
  ];
}

function verifyArguments({ transports, serves }: Plan, manifest: ScriptManifest): string[] {
  // Plain `verify` expects both eras, and would fail a server that is meant to serve one.
  const eras = serves.length !== 1 ? '' : serves[0] === '2025-11-25' ? '--era 2025 ' : '--legacy reject ';
  return transports.map((transport) =>
    transport === 'http' ? `${eras}--url <the URL of your running server>` : `${eras}-- ${startCommand(manifest)}`,
  );
}

function startCommand({ bin, main, scripts }: ScriptManifest): string {
  const programs = typeof bin === 'string' ? [bin] : Object.values(bin ?? {});
  const started = /^node (\S+)$/.exec(scripts?.start ?? '')?.[1];
  const file = (programs.length === 1 ? programs[0] : undefined) ?? started ?? main;
  const isRunnable = typeof file === 'string' && /\.[cm]?js$/.test(file);
  return isRunnable ? shellWords(['node', posix.normalize(file)]) : '<the command that starts your server>';
}
