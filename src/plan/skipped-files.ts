// The files that were left as they are. One with MCP code in it may hold anything, so it is a blocker.
import { join } from 'node:path';
import type { Report } from '../edit/report.js';
import type { Model } from '../model/model.js';
import { isBundle } from '../analysis/syntax/parse.js';
import { MENTIONS_MCP, supportModuleOf } from '../analysis/sources.js';
import { InputError } from '../workspace/input-error.js';
import { skim } from '../workspace/read-text.js';
import { SOURCE_FILE } from '../workspace/workspace.js';
import { skippedFile } from './rules.js';

const BUILD_FOLDER = /(?:^|\/)(?:dist|build|out)\//;
const SERVES = /['"]@modelcontextprotocol\/sdk\/|\bnew [\w.]*ServerTransport\(/;

/** Whether the server needs this bundle migrated. */
type Matters = (bundle: string, text: string) => boolean;

interface Skipped {
  path: string;
  problem: string;
  reason: keyof typeof skippedFile.reasons;
  blocks: boolean;
  offset?: number;
}

/** Stops at a faulty manifest or `tsconfig.json` that governs MCP code. */
export function refuseFaultyConfigs({ tree, sources }: Model): void {
  tree.packageOf('package.json');
  for (const path of sources.relevantPaths()) {
    tree.packageOf(path);
    for (const [folder, fault] of tree.workspace.faultyFolders) {
      if (path.startsWith(`${folder}/`))
        throw new InputError(`${fault.message}. Repair it, or pass --ignore ${folder}`);
    }
  }
}

export function skippedFiles(model: Model): Report[] {
  const { files, sources } = model;
  const mcpFiles = files.filter(({ fileName, text }) => !model.sources.isTest(fileName) && MENTIONS_MCP.test(text));
  const imported = new Set(mcpFiles.flatMap(({ fileName }) => sources.importedBy(fileName)));
  // A bundle is taken for a copy of the project's code, unless that code imports it, is missing, or is built too.
  const hasSource = (bundle: string): boolean =>
    mcpFiles.some(({ fileName }) => !BUILD_FOLDER.test(bundle) || buildFolderOf(fileName) !== buildFolderOf(bundle));
  const matters: Matters = (bundle, text) => imported.has(bundle) || (SERVES.test(text) && !hasSource(bundle));
  return [...unparsed(model, imported, matters), ...unread(model, matters), ...unlisted(model, imported)].map(
    ({ path, problem, reason, blocks, offset }) => ({
      ...skippedFile.in({ path, start: offset }, reason, problem),
      severity: blocks && !model.sources.isTest(path) ? 'blocker' : 'warning',
    }),
  );
}

function buildFolderOf(path: string): string | undefined {
  const match = BUILD_FOLDER.exec(path);
  return match ? path.slice(0, match.index + match[0].length) : undefined;
}

function unparsed({ tree, sources }: Model, imported: Set<string>, matters: Matters): Skipped[] {
  for (const path of imported) if (sources.isListed(path)) sources.file(tree, path);
  const relevant = new Set(sources.relevantPaths());
  return sources.failures().map(([path, { problem, offset, isGenerated }]) => ({
    path,
    problem,
    offset,
    reason: isGenerated ? 'generated' : 'damaged',
    blocks: relevant.has(path) && (!isGenerated || matters(path, tree.text(path)!)),
  }));
}

function unread({ tree: { workspace } }: Model, matters: Matters): Skipped[] {
  return [...workspace.unreadable]
    .filter(([path]) => SOURCE_FILE.test(path))
    .map(([path, problem]) => {
      const text = skim(join(workspace.root, path));
      const blocks = text === undefined || (MENTIONS_MCP.test(text) && (!isBundle(text) || matters(path, text)));
      const reason = text === undefined ? 'damaged' : problem.endsWith('UTF-8') ? 'encoding' : 'generated';
      return { path, problem, reason, blocks };
    });
}

/** MCP code that is linked or imported from where the search for files does not go. */
function unlisted({ tree: { workspace }, sources }: Model, imported: Set<string>): Skipped[] {
  return [...new Set([...imported, ...workspace.links])].flatMap((path): Skipped[] => {
    const real = sources.isListed(path) || !SOURCE_FILE.test(path) ? undefined : workspace.realPath(path);
    if (!real || sources.isListed(real) || real.includes('node_modules/') || supportModuleOf(real)) return [];
    if ([path, real].some((each) => workspace.isIgnored(each)) || BUILD_FOLDER.test(real)) return [];
    const isOutside = real.startsWith('../');
    if (!isOutside && workspace.isBuildOutput(real)) return [];
    if (!MENTIONS_MCP.test(skim(join(workspace.root, real)) ?? '')) return [];
    const problem = isOutside ? 'is outside the project' : 'is ignored by git or lies in a submodule';
    return [{ path, problem, reason: isOutside ? 'outside' : 'unlisted', blocks: true }];
  });
}
