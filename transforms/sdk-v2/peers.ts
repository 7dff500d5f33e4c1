// Dependencies that ask for another version of SDK 2 as a peer. With one of them, `npm install` would fail.
import { posix } from 'node:path';
import semver from 'semver';
import { VERSIONS } from '../../src/edit/dependencies.js';
import type { Migration } from './migration.js';
import { PINNED } from './rules.js';
import { SERVER } from './symbols.js';

/** The releases that are known to name one exact version, for a project that has no lockfile. */
const KNOWN_TO_PIN = new Map([['agents', '>=0.20.0 <=0.33.0']]);

interface Lockfile {
  packages?: Record<string, { peerDependencies?: Record<string, string> }>;
}

export function checkPeers({ model: { tree }, home: { manifest, manifestPath, folder }, reports }: Migration): void {
  const { overrides, resolutions, pnpm } = tree.packageOf('package.json').manifest as Record<string, unknown>;
  const forced = new RegExp(`${SERVER}":"([^"]*)"`).exec(JSON.stringify([overrides, resolutions, pnpm]))?.[1];
  if (forced && semver.validRange(forced) && !semver.intersects(forced, VERSIONS[SERVER]!)) {
    const start = tree.text('package.json')!.lastIndexOf(SERVER);
    reports.push(
      PINNED.in(
        { path: manifestPath ?? 'package.json', start: folder === '.' ? start : 0 },
        'override',
        VERSIONS[SERVER]!,
      ),
    );
  }
  if (!manifestPath || forced !== undefined) return;
  const lockfile = tree.text(posix.join(folder, 'package-lock.json')) ?? tree.text('package-lock.json');
  const { packages } = lockfile?.includes(`"${SERVER}"`) ? parseLockfile(lockfile) : {};

  for (const [name, range] of Object.entries({ ...manifest.devDependencies, ...manifest.dependencies })) {
    const wanted = packages?.[`node_modules/${name}`]?.peerDependencies?.[SERVER];
    const known = KNOWN_TO_PIN.get(name);
    const conflicts = wanted
      ? semver.validRange(wanted) && !semver.intersects(wanted, VERSIONS[SERVER]!)
      : !lockfile && known && semver.validRange(range) && semver.subset(range, known);
    if (!conflicts) continue;
    const at = new RegExp(`"${name}"\\s*:`).exec(tree.text(manifestPath)!)?.index ?? 0;
    reports.push(PINNED.in({ path: manifestPath, start: at }, 'peer', name, VERSIONS[SERVER]!));
  }
}

function parseLockfile(text: string): Lockfile {
  try {
    return JSON.parse(text) as Lockfile;
  } catch {
    // One with merge conflicts is for the package manager to mend.
    return {};
  }
}
