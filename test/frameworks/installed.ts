// Projects that run on the real frameworks in ./packages, which `npm test` installs.
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import semver from 'semver';
import { expect } from 'vitest';
import { plan } from '../../dist/index.js';
import { ROOT, makeProject, migrate } from '../helpers/project.js';

export const PACKAGES = join(import.meta.dirname, 'packages/node_modules');

/** Where the versions from before the migration are. */
const EARLIER = {
  'mcp-handler': join(PACKAGES, 'mcp-handler-1'),
  '@modelcontextprotocol/ext-apps': join(PACKAGES, 'ext-apps-1'),
  '@rekog/mcp-nest': join(PACKAGES, 'mcp-nest-1'),
  zod: join(ROOT, 'node_modules/zod3'),
};

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** Links each dependency to the version that its range allows. The SDK is the repository's own. */
export function install(project) {
  if (!existsSync(PACKAGES)) throw new Error('The frameworks are not installed. Run: npm run pretest');
  rmSync(join(project, 'node_modules'), { recursive: true, force: true });
  const { dependencies, devDependencies } = manifestIn(project);
  for (const [name, range] of Object.entries({ ...dependencies, ...devDependencies })) {
    const fits = (folder) => folder && existsSync(folder) && semver.satisfies(manifestIn(folder).version, range);
    const source = [join(ROOT, 'node_modules', name), join(PACKAGES, name), EARLIER[name]].find(fits);
    if (!source) throw new Error(`No installed version of ${name} is in ${range}`);
    mkdirSync(dirname(join(project, 'node_modules', name)), { recursive: true });
    symlinkSync(source, join(project, 'node_modules', name));
  }
}

/** Migrates and installs a project. `rules` are those of its blockers and warnings. */
export async function migrated(dependencies, files, { manifest, ...options } = {}) {
  const project = makeProject({
    'package.json': JSON.stringify({ type: 'module', dependencies, ...manifest }, null, 2),
    ...files,
  });
  const { findings, serves } = await migrate(project, options);
  expect((await plan({ cwd: project, ...options })).files).toEqual([]);
  expect(serves).toEqual(['2025-11-25', '2026-07-28']);
  install(project);
  const rules = [...new Set(findings.filter(({ severity }) => severity !== 'note').map(({ rule }) => rule))];
  return { project, rules, dependencies: manifestIn(project).dependencies };
}

/** The blockers of a project that may not be bridged. It must be left as it is. */
export async function obstacles(dependencies, files) {
  const cwd = makeProject({ 'package.json': JSON.stringify({ type: 'module', dependencies }), ...files });
  const { findings, serves, files: changed } = await plan({ cwd, stateless: true });
  expect([serves, changed]).toEqual([['2025-11-25'], []]);
  return findings.filter(({ severity }) => severity === 'blocker').map(({ message }) => message);
}

export function tsconfig(options = {}) {
  const compilerOptions = {
    target: 'ES2022',
    module: 'Node16',
    strict: true,
    skipLibCheck: true,
    rootDir: 'src',
    outDir: 'build',
    types: ['node'],
  };
  return JSON.stringify({ compilerOptions: { ...compilerOptions, ...options } });
}
