// A package that seems to hold an MCP server, in which the tool found none.
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import type { Package } from '../../src/workspace/manifest.js';
import { FRAMEWORKS } from './known.js';
import { UNKNOWN_SERVER } from './rules.js';

/** Text by which the rest of the tool finds a server, or the part of one. */
const KNOWN_SERVER = /@modelcontextprotocol\/(?:sdk\/(?:dist\/\w+\/)?)?server|['"`]tools\/(?:list|call)['"`]/;

export function unknownServers(model: Model): Report[] {
  const { tree } = model;
  const { sources, otherSources } = tree.workspace;
  const own = [...sources, ...otherSources].filter((path) => !model.sources.isTest(path));
  const manifests = new Map(
    sources
      .filter((path) => !model.sources.isTest(path))
      .map((path) => [tree.packageOf(path).manifestPath, tree.packageOf(path)]),
  );
  const siblings = new Set([...manifests.values()].map(({ manifest }) => manifest.name));
  const isKnown = (text = ''): boolean =>
    KNOWN_SERVER.test(text) || FRAMEWORKS.some(({ name }) => new RegExp(`['"]${name}['"/]`).test(text));
  const hasServer = model.files.some(({ text, fileName }) => !model.sources.isTest(fileName) && isKnown(text));

  return [...manifests.values()].flatMap((home): Report[] => {
    const names = Object.keys({ ...home.manifest.dependencies, ...home.manifest.devDependencies }).filter(
      (name) => /mcp(?![a-z])/i.test(name) && !/client|inspector|test|auth|^@types\//.test(name) && !siblings.has(name),
    );
    if (!home.manifestPath || (names.length === 0 && (hasServer || !saysItIsServer(home)))) return [];
    const texts = own
      .filter((path) => tree.packageOf(path).folder === home.folder)
      .map((path) => tree.text(path) ?? '');
    if (texts.some(isKnown)) return [];
    const name = names.find((each) => texts.some((text) => text.includes(`'${each}`) || text.includes(`"${each}`)));
    const place = {
      path: home.manifestPath,
      start: Math.max(0, tree.text(home.manifestPath)!.indexOf(`"${name ?? 'name'}"`)),
    };
    if (name) return [UNKNOWN_SERVER.in(place, 'dependency', name)];
    return !hasServer && saysItIsServer(home) ? [UNKNOWN_SERVER.in(place, 'declared')] : [];
  });
}

function saysItIsServer({ manifest }: Package): boolean {
  return (
    manifest['mcpName'] !== undefined ||
    /\bmcp[ -]server\b/i.test(JSON.stringify([manifest.name, manifest['description'], manifest['keywords']]))
  );
}
