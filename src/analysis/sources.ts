import { posix } from 'node:path';
import type { Tree } from '../workspace/tree.js';
import { Budget } from './solver/budget.js';
import { type ParseFailure, type Parsed, parse } from './syntax/parse.js';
import type { ts } from './syntax/typescript.js';

/** The folder, in the user's project, that holds the support modules. */
export const SUPPORT_FOLDER = 'mcp-stateless';

/** Words of which any file with MCP code has at least one. They only choose what to parse. */
export const MENTIONS_MCP = new RegExp(
  [
    /@modelcontextprotocol\/|mcp-stateless\/|fastmcp|mcp-framework|mcp-handler|[Mm][Cc][Pp]-[Ss]ession-[Ii][Dd]/,
    /['"](?:@vercel\/mcp-adapter|agents\/mcp|@hono\/mcp|@rekog\/mcp-nest|xmcp|mcp-use\/server|litemcp)['"/]/,
    /\.(?:register(?:Tool|Prompt|Resource)|tool|prompt|resource|set(?:Request|Notification)Handler)\s*[(<]/,
    /registerToolTask|elicitInput|createMessage\b|listRoots|getClient(?:Capabilities|Version)|oninitialized/,
    /[.'"`]send(?:Request|Notification)\b|\bsend(?:Request|Notification)\s*[,:}(<?!]/,
    /send(?:LoggingMessage|ResourceUpdated|\w+ListChanged)|createElicitationCompletionNotifier/,
    /['"`](?:tools\/(?:list|call)|resources\/(?:list|read)|prompts\/(?:list|get)|elicitation\/create|roots\/list)['"`]/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
);

export const SPECIFIER = /(?:from|import|require)\s*\(?\s*['"]([^'"\n]+)['"]/g;
const LAST_NAME = /(?:^|\/)([^./]+)[^/]*$/;
const EXTENSIONS = ['.ts', '.tsx', '.mts', '.cts', '.js', '.jsx', '.mjs', '.cjs'];
const TEST_FILE = /(?:^|\/)(?:tests?|__tests__|__mocks__|e2e|test-?(?:utils|helpers))\/|\.(?:test|spec)\.\w+$/i;
const TEST_SET_UP = /(?:^|\/)(?:vitest|jest|playwright)[.-][^/]*$/;

/** By its path alone. `Sources.isTest` also asks whether the server imports it. */
export function isTestFile(path: string): boolean {
  return TEST_FILE.test(path);
}

/** The support module that a path or an import specifier names, such as `asks`. */
export function supportModuleOf(path: string): string | undefined {
  return /(?:^|\/)mcp-stateless\/([a-z0-9-]+)(?:\.[cm]?[jt]s)?$/.exec(path)?.[1];
}

/** Parses files on demand and resolves imports between them. It outlives trees, so no text is parsed twice. */
export class Sources {
  readonly budget: Budget;
  private readonly parsed = new Map<string, Map<string, Parsed>>();
  private readonly resolved = new Map<string, string | undefined>();
  private readonly base: Tree;
  private readonly known: Set<string>;
  private served: Set<string> | undefined;
  private relevant: string[] | undefined;
  private packageFolders: Map<string, string> | undefined;

  constructor(base: Tree, budget = new Budget()) {
    this.budget = budget;
    this.base = base;
    this.known = new Set([...base.workspace.sources, ...base.workspace.otherSources]);
  }

  parse(path: string, text: string): Parsed {
    const versions = this.parsed.get(path) ?? new Map<string, Parsed>();
    if (!versions.has(text)) this.parsed.set(path, versions.set(text, parse(path, text)));
    return versions.get(text)!;
  }

  file(tree: Tree, path: string): ts.SourceFile | undefined {
    const text = tree.text(path);
    const parsed = text === undefined ? undefined : this.parse(path, text);
    return parsed && 'file' in parsed ? parsed.file : undefined;
  }

  /** The named files that mention MCP, and those that import them, however indirectly. */
  relevantPaths(): string[] {
    return (this.relevant ??= this.findRelevant());
  }

  /** The project file that an import means, if any. `node_modules` is never searched. */
  resolve(from: string, specifier: string): string | undefined {
    const key = `${posix.dirname(from)}\0${specifier}`;
    if (!this.resolved.has(key)) this.resolved.set(key, this.search(from, specifier));
    return this.resolved.get(key);
  }

  /** A file is a test if its path says so, and no entry point imports it. */
  isTest(path: string): boolean {
    return TEST_FILE.test(path) && !(this.served ??= this.findServed()).has(path);
  }

  isListed(path: string): boolean {
    return this.known.has(path);
  }

  /** The files that a file imports, with those on disk that the project does not list. */
  importedBy(from: string): string[] {
    const { workspace } = this.base;
    return [...(this.base.text(from) ?? '').matchAll(SPECIFIER)].flatMap(([, specifier = '']) => {
      const listed = this.resolve(from, specifier);
      const paths = listed ? [] : this.candidates(from, specifier).flatMap(spellings);
      return listed ?? paths.find((path) => !path.includes('node_modules/') && workspace.realPath(path)) ?? [];
    });
  }

  /** The user's files that were wanted so far and could not be parsed. */
  failures(): [path: string, failure: ParseFailure][] {
    return [...this.parsed].flatMap(([path, versions]): [string, ParseFailure][] => {
      const parsed = versions.get(this.base.text(path) ?? '');
      return parsed && 'problem' in parsed ? [[path, parsed]] : [];
    });
  }

  private search(from: string, specifier: string): string | undefined {
    const isKnown = (path: string | undefined): boolean => this.known.has(path ?? '');
    const paths = this.candidates(from, specifier).flatMap(spellings);
    const found = paths.find(isKnown);
    const { workspace } = this.base;
    return found || workspace.links.size === 0 ? found : paths.map((path) => workspace.realPath(path)).find(isKnown);
  }

  /** What the MCP code outside tests imports, and what a manifest starts. */
  private findServed(): Set<string> {
    const starts = this.relevantPaths().filter(
      (path) => (!TEST_FILE.test(path) && !TEST_SET_UP.test(path)) || this.isStartedByManifest(path),
    );
    const served = new Set(starts);
    for (const path of served) {
      for (const [, specifier = ''] of (this.base.text(path) ?? '').matchAll(SPECIFIER))
        served.add(this.resolve(path, specifier) ?? path);
    }
    return served;
  }

  private isStartedByManifest(path: string): boolean {
    const { folder, manifest } = this.base.packageOf(path);
    const { main, bin, scripts } = manifest as { main?: unknown; bin?: unknown; scripts?: { start?: unknown } };
    return JSON.stringify([main, bin, scripts?.start]).includes(posix.relative(folder, path));
  }

  private findRelevant(): string[] {
    const paths = this.base.workspace.sources.filter((path) => !supportModuleOf(path));
    const relevant = new Set(paths.filter((path) => MENTIONS_MCP.test(this.base.text(path) ?? '')));
    if (relevant.size === 0) return [];
    // Most imports lead elsewhere. A relative one is resolved only when a relevant file has its last name,
    // unless a link may give that file another.
    const hasLinks = this.base.workspace.links.size > 0;
    const byName = new Map<string, [importer: string, specifier: string][]>();
    const importers = new Map<string, string[]>();
    for (const path of paths.filter((each) => !relevant.has(each))) {
      for (const [, specifier = ''] of (this.base.text(path) ?? '').matchAll(SPECIFIER)) {
        const name = !hasLinks && specifier.startsWith('.') && LAST_NAME.exec(specifier)?.[1];
        const target = name ? undefined : this.resolve(path, specifier);
        if (name && !byName.get(name)?.push([path, specifier])) byName.set(name, [[path, specifier]]);
        if (target && !importers.get(target)?.push(path)) importers.set(target, [path]);
      }
    }
    for (const path of relevant) {
      importers.get(path)?.forEach((importer) => relevant.add(importer));
      const names = [path, path.replace(/\/index\.\w+$/, '')].map((each) => LAST_NAME.exec(each)?.[1] ?? '');
      for (const [importer, specifier] of [...new Set(names)].flatMap((name) => byName.get(name) ?? [])) {
        if (this.resolve(importer, specifier) === path) relevant.add(importer);
      }
    }
    return [...relevant].sort();
  }

  private candidates(from: string, specifier: string): string[] {
    if (specifier.startsWith('.')) return [posix.join(posix.dirname(from), specifier)];
    const { baseUrl, paths = {} } = this.base.workspace.tsconfig(posix.dirname(from)) ?? {};
    const aliased = Object.entries(paths).flatMap(([pattern, targets]) => {
      const [head = '', tail] = pattern.split('*');
      if (tail === undefined ? specifier !== head : !specifier.startsWith(head) || !specifier.endsWith(tail)) return [];
      const middle = specifier.slice(head.length, specifier.length - (tail?.length ?? 0));
      return targets.map((target) => posix.join(baseUrl!, target.replace('*', middle)));
    });
    return [...aliased, ...(baseUrl ? [posix.join(baseUrl, specifier)] : []), ...this.inSiblingPackage(specifier)];
  }

  /** A workspace's manifest points at build output, so its source is looked for by convention. */
  private inSiblingPackage(specifier: string): string[] {
    this.packageFolders ??= new Map(
      [
        // A package with `exports` may import itself by name.
        ...(/"exports"\s*:/.test(this.base.text('package.json') ?? '') ? ['package.json'] : []),
        ...this.base.workspace.files.filter((path) => path.endsWith('/package.json') && !isTestFile(path)),
      ].map((path) => [/"name"\s*:\s*"([^"]+)"/.exec(this.base.text(path) ?? '')?.[1] ?? '', posix.dirname(path)]),
    );
    const [, name = '', rest = ''] = /^((?:@[^/]+\/)?[^/]+)\/?(.*)$/.exec(specifier) ?? [];
    const folder = this.packageFolders.get(name);
    return folder
      ? [posix.join(folder, 'src', rest.replace(/^(?:dist|build|lib)\//, '')), posix.join(folder, rest)]
      : [];
  }
}

function spellings(path: string): string[] {
  if (/\.[cm]?js$/.test(path)) return [path.replace(/js$/, 'ts'), path.replace(/js$/, 'tsx'), path];
  return [path, ...EXTENSIONS.map((end) => path + end), ...EXTENSIONS.map((end) => posix.join(path, `index${end}`))];
}
