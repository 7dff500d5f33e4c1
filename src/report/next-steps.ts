import { existsSync, readFileSync } from 'node:fs';
import { basename, join, posix, relative } from 'node:path';
import { parse } from 'jsonc-parser';
import { detect, resolveCommand, type Command } from 'package-manager-detector';
import type { Plan } from '../plan/types.js';
import { shellWords } from './text.js';

interface Manifest {
  bin?: string | Record<string, string>;
  main?: string;
  scripts?: Record<string, string>;
}

/** What to run once a plan is written: install, build and verify. `program` is how the user starts this tool. */
export async function commandsAfterWrite(plan: Plan, program: readonly string[], cwd: string): Promise<string[]> {
  const manifest = manifestIn(plan.root);
  const agent = (await detect({ cwd: plan.root, packageJsonParser: (text) => parse(text) }))?.agent ?? 'npm';
  const managed = (command: Command, ...args: string[]): string => {
    const resolved = resolveCommand(agent, command, args);
    return shellWords(resolved ? [resolved.command, ...resolved.args] : [agent, command, ...args]);
  };
  const folder = relative(cwd, plan.root);
  const changesManifest = plan.files.some(({ path }) => basename(path) === 'package.json');
  return [
    ...(folder === '' ? [] : [shellWords(['cd', folder])]),
    ...(changesManifest ? [`${agent.split('@')[0]} install`] : []),
    ...(manifest.scripts?.build ? [managed('run', 'build')] : []),
    ...verifyArguments(plan, manifest).map((words) => `${shellWords([...program, 'verify'])} ${words}`),
  ];
}

function manifestIn(folder: string): Manifest {
  const file = join(folder, 'package.json');
  return (existsSync(file) && parse(readFileSync(file, 'utf8'))) || {};
}

function verifyArguments({ transports, serves }: Plan, manifest: Manifest): string[] {
  // Plain `verify` expects both eras, and would fail a server that is meant to serve one.
  const eras = serves.length !== 1 ? '' : serves[0] === '2025-11-25' ? '--era 2025 ' : '--legacy reject ';
  return transports.map((transport) =>
    transport === 'http' ? `${eras}--url <the URL of your running server>` : `${eras}-- ${startCommand(manifest)}`,
  );
}

function startCommand({ bin, main, scripts }: Manifest): string {
  const programs = typeof bin === 'string' ? [bin] : Object.values(bin ?? {});
  const started = /^node (\S+)$/.exec(scripts?.start ?? '')?.[1];
  const file = (programs.length === 1 ? programs[0] : undefined) ?? started ?? main;
  const isRunnable = typeof file === 'string' && /\.[cm]?js$/.test(file);
  return isRunnable ? shellWords(['node', posix.normalize(file)]) : '<the command that starts your server>';
}
