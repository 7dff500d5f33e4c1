// What the migrated server needs of the place where it runs: Node.js 20, or a Worker with Node's modules.
import semver from 'semver';
import type { Report } from '../report.js';
import { lineEnding } from '../style.js';
import { appendToList, nodeAt, readJson } from './json-lists.js';
import { PACKAGING } from './rules.js';
import type { Shipment } from './shipment.js';

export const OLDEST_NODE = 20;

const FLAGS = 'compatibility_flags';

export function followInRuntimes(shipment: Shipment): Report[] {
  allowNodeModules(shipment);
  if (!shipment.gainsSdk2) return [];
  raiseEngines(shipment);
  return shipment.folders.flatMap((folder) =>
    ['.nvmrc', '.node-version', '.tool-versions'].flatMap((name) => {
      const path = folder === '.' ? name : `${folder}/${name}`;
      const found = /^(?:node(?:js)? +|v)?(\d+)/m.exec(shipment.start.tree.text(path) ?? '');
      return found && Number(found[1]) < OLDEST_NODE
        ? [PACKAGING.in({ path, start: found.index }, 'oldNode', found[1]!)]
        : [];
    }),
  );
}

function raiseEngines(shipment: Shipment): void {
  const { manifestPath } = shipment.home;
  const text = manifestPath && shipment.tree.text(manifestPath);
  const node = text ? nodeAt(text, ['engines', 'node']) : undefined;
  const range: unknown = node?.value;
  if (typeof range !== 'string' || range === '*' || !semver.validRange(range)) return;
  const isTooOld = (part: string): boolean => (semver.minVersion(part)?.major ?? 0) < OLDEST_NODE;
  if (!isTooOld(range)) return;
  const floor = `>=${OLDEST_NODE}${/\d\.\d/.test(range) ? '.0.0' : ''}`;
  const parts = range.split(/\s*\|\|\s*/).flatMap((part) => {
    if (!isTooOld(part)) return [part];
    if (!semver.intersects(part, floor)) return [];
    return [part.startsWith('>') ? part.replace(/^>=? ?v?[\dx.]+/, floor) : floor];
  });
  const raised = JSON.stringify(parts.join(' || ') || floor);
  shipment.rewrite(manifestPath!, text!.slice(0, node!.offset) + raised + text!.slice(node!.offset + node!.length));
}

/** A Worker has `node:` modules, `process` and `Buffer` only with a flag. */
function allowNodeModules(shipment: Shipment): void {
  const { tree, newModules } = shipment;
  const needs = newModules.flatMap((path) => tree.text(path)!.match(/'node:\w+|\b(?:process|Buffer)\.\w/g) ?? []);
  if (needs.length === 0) return;
  const flag = needs.every((each) => each.endsWith('async_hooks')) ? 'nodejs_als' : 'nodejs_compat';
  const isEnough = (flags: unknown): boolean => new RegExp(`\\b(?:nodejs_compat|${flag})`).test(String(flags));
  const configs = ['toml', 'json', 'jsonc'].map((ending) => shipment.path(`wrangler.${ending}`));
  for (const path of configs.filter((each) => tree.text(each) !== undefined && shipment.mayEdit(each))) {
    const add = path.endsWith('.toml') ? withTomlFlag : withJsonFlag;
    const text = tree.text(path)!;
    // Wrangler refuses any of the flags beside its old polyfills. From this date `nodejs_compat` brings them too.
    const unfilled = text.replace(/(?<=\bnode_compat"?\s*[:=]\s*)true/g, 'false');
    const isEarly = (/compatibility_date\D*([\d-]+)/.exec(text)?.[1] ?? '') < '2024-09-23';
    shipment.rewrite(path, add(unfilled, unfilled === text ? flag : `nodejs_compat${isEarly ? '_v2' : ''}`, isEnough));
  }
}

/** An environment that lists flags of its own does not inherit any. */
function withJsonFlag(text: string, flag: string, isEnough: (flags: unknown) => boolean): string {
  type Settings = { [FLAGS]?: string[] };
  const config = readJson<Settings & { env?: Record<string, Settings> }>(text);
  if (!config) return text;
  const environments = Object.entries(config.env ?? {}).filter(([, each]) => each[FLAGS] && !isEnough(each[FLAGS]));
  const owners = [...(isEnough(config[FLAGS]) ? [] : [[]]), ...environments.map(([name]) => ['env', name])];
  return owners.reduce((json, owner) => appendToList(json, [...owner, FLAGS], [flag]), text);
}

function withTomlFlag(text: string, flag: string, isEnough: (flags: unknown) => boolean): string {
  const edited = text.replace(/^([ \t]*compatibility_flags\s*=\s*\[)(\s*)([^\]]*)/gm, (all, head, gap, rest: string) =>
    isEnough(rest.replaceAll(/#.*/g, '')) ? all : `${head}${gap}"${flag}"${rest ? `,${gap || ' '}${rest}` : gap}`,
  );
  const top = /^[^]*?(?=^[ \t]*\[|$(?![^]))/m.exec(edited)![0];
  if (/^[ \t]*compatibility_flags\s*=/m.test(top)) return edited;
  const line = `${FLAGS} = ["${flag}"]`;
  const anchor = /^[ \t]*compatibility_date\s*=.*/m.exec(top) ?? /^\uFEFF?[ \t]*name\s*=.*/m.exec(top);
  if (!anchor) return line + lineEnding(text) + edited;
  const end = anchor.index + anchor[0].length;
  return edited.slice(0, end) + lineEnding(text) + line + edited.slice(end);
}
