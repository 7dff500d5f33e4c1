// The project's own package manager, and the manifests that its commands come from.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { type Agent, type Command, LOCKS, detect, resolveCommand } from 'package-manager-detector';

export interface ScriptManifest {
  bin?: string | Record<string, string>;
  main?: string;
  scripts?: Record<string, string>;
  workspaces?: unknown;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

export function manifestIn(folder: string): ScriptManifest {
  const file = join(folder, 'package.json');
  return (existsSync(file) && parse(readFileSync(file, 'utf8'))) || {};
}

export function isWorkspace(folder: string): boolean {
  return existsSync(join(folder, 'pnpm-workspace.yaml')) || manifestIn(folder).workspaces !== undefined;
}

/** Where to install: at the top, and in each of these packages that no workspace covers. */
export function installFolders(top: string, packages: string[]): string[] {
  const has = (folder: string, name: string): boolean => existsSync(join(folder, name));
  const hasLockfile = (folder: string): boolean => Object.keys(LOCKS).some((name) => has(folder, name));
  const apart = isWorkspace(top) ? packages.filter(hasLockfile) : packages;
  return [...new Set([top, ...apart])].filter((folder) => has(folder, 'package.json'));
}

export async function packageManagerOf(folder: string): Promise<Agent> {
  return (await detect({ cwd: folder, packageJsonParser: (text) => parse(text) }))?.agent ?? 'npm';
}

export function managerCommand(agent: Agent, command: Command, ...args: string[]): string[] {
  const resolved = resolveCommand(agent, command, args);
  return resolved ? [resolved.command, ...resolved.args] : [agent, command, ...args];
}

/** An install that may update the lockfile. */
export function installCommand(agent: Agent): string[] {
  return [agent.split('@')[0]!, 'install'];
}
