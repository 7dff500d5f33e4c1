import type { Tree } from '../workspace/tree.js';
import { Flow } from '../analysis/flow/flow.js';
import { Program } from '../analysis/solver/program.js';
import { MENTIONS_MCP, type Sources } from '../analysis/sources.js';
import { type Invocation, isCodeAt } from '../analysis/syntax/syntax.js';
import type { ts } from '../analysis/syntax/typescript.js';
import { SDK_PLUGIN } from './sdk-plugin.js';

/** Read-only questions about the MCP code in one tree. Each answer is worked out once. */
export class Model {
  readonly tree: Tree;
  readonly sources: Sources;
  private readonly hasTests: boolean;
  private readonly successors: Model[] = [];
  private readonly answers = new Map<unknown, unknown>();

  constructor(tree: Tree, sources: Sources, hasTests = true) {
    this.tree = tree;
    this.sources = sources;
    this.hasTests = hasTests;
  }

  /** The files that concern MCP and parse, tests included unless the model was made without them. */
  get files(): ts.SourceFile[] {
    return this.memo('files', () =>
      this.sources
        .relevantPaths()
        .filter((path) => this.hasTests || !this.sources.isTest(path))
        .flatMap((path) => this.sources.file(this.tree, path) ?? []),
    );
  }

  /** The same questions about an edited tree. A plan that comes to the same text twice works out no answer twice. */
  after(tree: Tree): Model {
    const isSame = (other: Tree): boolean => tree.changesSince(other).length + other.changesSince(tree).length === 0;
    const known = this.successors.find((each) => isSame(each.tree));
    return known ?? this.successors[this.successors.push(new Model(tree, this.sources, this.hasTests)) - 1]!;
  }

  /** The flow of values in the server's own code. Tests are left out, since their mocks are not clients. */
  get flow(): Flow {
    return this.memo('flow', () => this.flowFrom(this.files.filter((file) => !this.sources.isTest(file.fileName))));
  }

  /** The flow of values with the tests in it, for changes that tests need too. */
  get flowWithTests(): Flow {
    if (!this.files.some((file) => this.sources.isTest(file.fileName))) return this.flow;
    return this.memo('flowWithTests', () => this.flowFrom(this.files));
  }

  /** A quick test of the text, to spare an analysis that could find nothing. */
  mentions(pattern: RegExp): boolean {
    const matches = (file: ts.SourceFile): boolean => !this.sources.isTest(file.fileName) && pattern.test(file.text);
    return this.memo(`mentions ${pattern}`, () => this.files.some(matches) || this.unnamedImports().some(matches));
  }

  /** MCP code outside the paths that were named still runs, so a change that it needs must be found, and reported. */
  private unnamedImports(): ts.SourceFile[] {
    return this.memo('unnamedImports', () => {
      const { otherSources } = this.tree.workspace;
      const unnamed = new Set(otherSources.filter((path) => MENTIONS_MCP.test(this.tree.text(path) ?? '')));
      return unnamed.size > 0 ? [...this.flow.files].filter(({ fileName }) => unnamed.has(fileName)) : [];
    });
  }

  /** As `mentions`, for a verdict: a match that starts in a comment or a string does not count. */
  hasCode(pattern: RegExp): boolean {
    const everywhere = new RegExp(pattern, 'g');
    return this.files.some(
      (file) =>
        !this.sources.isTest(file.fileName) &&
        [...file.text.matchAll(everywhere)].some(({ index }) => isCodeAt(file, index)),
    );
  }

  /** The calls and `new` expressions in the server's own code whose last name matches. */
  callsNamed(name: RegExp): Invocation[] {
    return this.flow.program.callsNamed(name);
  }

  memo<T>(key: unknown, compute: () => T): T {
    if (!this.answers.has(key)) this.answers.set(key, compute());
    return this.answers.get(key) as T;
  }

  private flowFrom(roots: ts.SourceFile[]): Flow {
    return new Flow(new Program(this.tree, this.sources, roots), SDK_PLUGIN, this.sources.budget);
  }
}
