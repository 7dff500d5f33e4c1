// Which of the project's own scripts are its build, type check, lint, format check and tests.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from 'package-manager-detector';
import {
  installCommand,
  installFolders,
  managerCommand,
  manifestIn,
  packageManagerOf,
} from '../workspace/package-manager.js';
import type { StepKind } from './types.js';

export interface ProjectCommand {
  kind: StepKind;
  folder: string;
  words: string[];
}

type Check = Exclude<StepKind, 'install' | 'server'>;

/** For each kind, in running order, the ways to know its script, best first. They see `name: body`, with `-` in the name. */
const SCRIPTS: Record<Check, RegExp[]> = {
  build: [/^build:/, /^compile:/],
  types: [
    /^(?:type-?check|types-check|(?:check|lint|test)-(?:types?|ts|tsc)|tsc):/,
    /: (?!.*--watch).*\btsc\b.*--noEmit/,
  ],
  format: [
    /^(?:(?:format|fmt|prettier)-(?:check|ci)|(?:check|lint|test)-(?:format|fmt|prettier)):/,
    /: (?:npx )?prettier\b.* (?:--check|-c|--list-different|-l)\b/,
    /^(?:format|fmt|prettier):/,
  ],
  lint: [
    /^(?:lint-(?:check|ci)|check-lint):/,
    /^lint:/,
    /^(?:eslint|check):/,
    /: (?:npx )?(?:eslint|oxlint|biome (?:check|lint|ci))\b/,
  ],
  test: [/^test: (?!.*no test specified)/, /^test-(?:unit|ci|run):/],
};

/** The top's scripts are taken to cover its workspaces. A changed package adds the kinds that the top lacks. */
export async function commandsOf(top: string, changedPackages: string[]): Promise<ProjectCommand[]> {
  const agent = await packageManagerOf(top);
  const checks = (Object.keys(SCRIPTS) as Check[]).flatMap((kind) => {
    const atTop = scriptFor(agent, kind, top);
    if (atTop) return [atTop];
    return changedPackages.flatMap(
      (folder) => scriptFor(agent, kind, folder) ?? (kind === 'types' ? compilerFor(agent, top, folder) : []),
    );
  });
  const distinct = new Map(checks.map((each) => [`${each.folder} ${each.words.join(' ')}`, each]));
  return [...(await Promise.all(installFolders(top, changedPackages).map(installIn))), ...distinct.values()];
}

async function installIn(folder: string): Promise<ProjectCommand> {
  const agent = await packageManagerOf(folder);
  const flags = agent.startsWith('pnpm') ? ['--no-frozen-lockfile'] : [];
  return { kind: 'install', folder, words: [...installCommand(agent), ...flags] };
}

function scriptFor(agent: Agent, kind: Check, folder: string): ProjectCommand | undefined {
  const scripts = Object.entries(manifestIn(folder).scripts ?? {});
  const [name] = SCRIPTS[kind].flatMap((pattern) =>
    scripts.flatMap(([each, body]) => (pattern.test(`${each.replace(/[:_.]/g, '-')}: ${body}`) ? each : [])),
  );
  return name === undefined ? undefined : { kind, folder, words: managerCommand(agent, 'run', name) };
}

/** A bundler checks no types, so a TypeScript project without a script for that gets the compiler's own check. */
function compilerFor(agent: Agent, top: string, folder: string): ProjectCommand[] {
  const manifests = [manifestIn(folder), manifestIn(top)];
  const hasCompiler = manifests.some((each) => each.devDependencies?.typescript ?? each.dependencies?.typescript);
  const isCheckedByBuild = /\btsc\b(?!-)/.test(manifests[0]!.scripts?.build ?? '');
  if (!hasCompiler || isCheckedByBuild || !existsSync(join(folder, 'tsconfig.json'))) return [];
  return [{ kind: 'types', folder, words: managerCommand(agent, 'execute-local', 'tsc', '--noEmit') }];
}
