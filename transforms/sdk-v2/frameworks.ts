// Other packages that hold SDK 1 themselves, and to which the project hands its server or client.
import { isBuiltin } from 'node:module';
import semver from 'semver';
import { packageName } from '../../src/edit/dependencies.js';
import { importsOf } from '../../src/edit/imports.js';
import { indexOf } from '../../src/analysis/flow/flow.js';
import { isSdk } from '../../src/model/sdk.js';
import { isTestFile } from '../../src/analysis/sources.js';
import {
  type Invocation,
  calledName,
  isTypeScript,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { External } from '../../src/analysis/flow/values.js';
import { declaredRange } from '../../src/workspace/manifest.js';
import type { Migration } from './migration.js';
import { FRAMEWORK, KEPT } from './rules.js';
import { adaptConfig } from './schemas.js';

interface Framework {
  /** The imports by which it takes over the server. */
  modules: RegExp;
  /** A version that is known to be on SDK 2. */
  ready?: string;
  upgrade: string;
}

const APPS = '@modelcontextprotocol/ext-apps';
const wait = (name: string, version: string): string =>
  `${name} ${version} is still on SDK 1. Upgrade to a release that depends on @modelcontextprotocol/server, or build the server with McpServer.`;

const FRAMEWORKS: Framework[] = [
  {
    modules: /^mcp-handler\b/,
    ready: '2.4.0',
    upgrade: 'Upgrade mcp-handler to 2.4 or later, which is on SDK 2. Then run again.',
  },
  {
    modules: /^@vercel\/mcp-adapter\b/,
    upgrade: 'Replace it with mcp-handler 2.4 or later, which is on SDK 2. Then run again.',
  },
  {
    modules: /^agents\/mcp$/,
    upgrade: 'Upgrade agents to 0.33 or later, which also takes SDK 2, and follow its guide to move the server.',
  },
  {
    modules: /^@hono\/mcp$/,
    upgrade:
      "@hono/mcp 0.3 is still on SDK 1. Use the SDK's own WebStandardStreamableHTTPServerTransport in its place. Then run again.",
  },
  { modules: /^fastmcp$/, upgrade: wait('fastmcp', '4.20') },
  { modules: /^mcp-framework$/, upgrade: wait('mcp-framework', '0.2') },
  {
    modules: /^(?:@rekog\/mcp-nest|xmcp|mcp-use\/server|litemcp)$/,
    upgrade: 'Upgrade it to a release that depends on @modelcontextprotocol/server.',
  },
];

export const NAMES_FRAMEWORK =
  /['"](?:mcp-handler|@vercel\/mcp-adapter|agents\/mcp|@hono\/mcp|fastmcp|mcp-framework|@rekog\/mcp-nest|xmcp|mcp-use\/server|litemcp)['"]/;

const HOLDER = /^(?:(?:Mcp)?Server|Client)\(\)(?:\.server)?$/;

export function reportFrameworks(migration: Migration, file: ts.SourceFile): void {
  if (isTestFile(file.fileName)) return;
  for (const { statement, from, isTypeOnly } of importsOf(file)) {
    const known = FRAMEWORKS.find(({ modules }) => modules.test(from));
    if (known && !isTypeOnly && !isAtLeast(migration, packageName(from), known.ready))
      migration.report(statement, FRAMEWORK, 'holdsSdk1', packageName(from), known.upgrade);
    if (packageName(from || '.') === APPS && !isAtLeast(migration, APPS, '2.0.0') && !migration.keepsSdk1) {
      migration.report(statement, KEPT, 'needed', `${APPS} 1.x`);
      migration.keepsSdk1 = true;
    }
  }
  for (const call of indexOf(file).calls) checkHandover(migration, call);
}

function isAtLeast({ home, model }: Migration, name: string, version: string | undefined): boolean {
  const declared =
    declaredRange(home.manifest, name) ?? declaredRange(model.tree.packageOf('package.json').manifest, name);
  const range = semver.validRange(declared ?? 'none');
  return version !== undefined && range !== null && semver.intersects(range, `>=${version}`);
}

/** An unknown package that is given a server calls the methods of the SDK that it was written for. */
function checkHandover(migration: Migration, call: Invocation): void {
  const { flow } = migration;
  const given = (call.arguments ?? []).find((each) => {
    const inner = unwrap(each);
    const parts = ts.isObjectLiteralExpression(inner) ? inner.properties.map(valueOfProperty) : [each];
    return parts.some((part) => isSdk(flow, part, HOLDER));
  });
  const callee =
    given &&
    flow.values(call.expression).find((value): value is External => value.kind === 'external' && isPackage(value));
  if (!given || !callee || FRAMEWORKS.some(({ modules }) => modules.test(callee.module))) return;
  const name = packageName(callee.module);
  if (name === APPS) return moveAppRegistration(migration, call, given);
  migration.report(
    call,
    FRAMEWORK,
    'holdsSdk1',
    name,
    `Upgrade ${name} to a release that works with SDK 2, then accept this finding with an mcp-stateless-ignore comment.`,
  );
}

/** Methods of an instance, such as a cache's `set`, only store what they are given. */
function isPackage({ module, path }: External): boolean {
  if (/^(?:sdk|global|support)$|^[.#~]|^@\//.test(module) || isBuiltin(module)) return false;
  return (
    /mcp|modelcontextprotocol/i.test(module + path) ||
    (!path.includes('()') && !/^(?:awilix|tsyringe|lodash|debug)\b/.test(module))
  );
}

/** ext-apps only forwards to `register…()`, so its 1.x runs on SDK 2. Its types describe SDK 1, though. */
function moveAppRegistration(migration: Migration, call: Invocation, server: ts.Expression): void {
  const args = call.arguments ?? [];
  const hasOldTypes = isTypeScript(call) && !isAtLeast(migration, APPS, '2.0.0');
  const readsContext = migration.flow.functions(args.at(-1)!).some(({ parameters }) => parameters.length > 1);
  const isTool = calledName(call) === 'registerAppTool';
  if (hasOldTypes && (readsContext || (isTool && migration.zod.needsAdapter)))
    return migration.report(
      call.expression,
      FRAMEWORK,
      'holdsSdk1',
      `${APPS} 1.x`,
      `Upgrade ${APPS} to 2.x, which is on SDK 2. Then run again.`,
    );
  if (hasOldTypes) migration.cast(server, 'never');
  else if (isTool && args[2]) adaptConfig(migration, args[2], args.at(-1));
}
