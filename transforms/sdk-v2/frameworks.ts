// Other packages that hold SDK 1 themselves, and to which the project hands its server or client.
import { isBuiltin } from 'node:module';
import semver from 'semver';
import { packageName } from '../../src/edit/dependencies.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { isSdk } from '../../src/model/sdk.js';
import {
  type Invocation,
  calledName,
  isFunction,
  isTypeScript,
  unwrap,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { External } from '../../src/analysis/flow/values.js';
import { extApps } from '../frameworks/ext-apps.js';
import { type Use, isReady, isReport } from '../frameworks/framework.js';
import { FRAMEWORKS, frameworksOf } from '../frameworks/known.js';
import { FRAMEWORK } from '../frameworks/rules.js';
import type { Migration } from './migration.js';
import { KEPT } from './rules.js';
import { adaptConfig } from './schemas.js';
import { lockedVersion, rangeOf } from './versions.js';

/** The first that knows a server of SDK 2. */
const FIRST_SENTRY = '10.48.0';

const HOLDER = /^(?:(?:Mcp)?Server|Client)\(\)(?:\.server)?$/;

/** The frameworks that are still on SDK 1. */
export function oldFrameworks(model: Model): Use[] {
  return frameworksOf(model).filter((use) => !isReady(use));
}

/** The `frameworks` transform has moved those that it can. */
export function reportFrameworks(migration: Migration): void {
  const uses = oldFrameworks(migration.model).filter(({ home }) => home.folder === migration.home.folder);
  for (const use of uses) {
    if (use.framework !== extApps) migration.reports.push(obstacleTo(use));
    else {
      migration.report(use.imports[0], KEPT, 'needed', `${extApps.name} 1.x`);
      migration.keepsSdk1 = true;
    }
  }
  for (const file of migration.files.filter(({ fileName }) => !migration.model.sources.isTest(fileName)))
    for (const call of indexOf(file).calls) checkHandover(migration, call);
}

function obstacleTo(use: Use): Report {
  const move = use.framework.move(use);
  return isReport(move) ? move : FRAMEWORK.at(use.imports[0], 'notMoved', use.framework.name);
}

/** An unknown package that is given a server calls the methods of the SDK that it was written for. */
function checkHandover(migration: Migration, call: Invocation): void {
  const { flow } = migration;
  if (!call.arguments?.some(mayHoldObject)) return;
  const callee = flow
    .values(call.expression)
    .find((value): value is External => value.kind === 'external' && isPackage(value));
  if (!callee) return;
  const given = call.arguments.find((each) => {
    const inner = unwrap(each);
    const parts = ts.isObjectLiteralExpression(inner) ? inner.properties.map(valueOfProperty) : [each];
    return parts.some((part) => isSdk(flow, part, HOLDER));
  });
  if (!given) return;
  if (extApps.modules.test(callee.module)) moveAppRegistration(migration, call, given);
  else if (callee.module.startsWith('@sentry/')) checkSentry(migration, call, packageName(callee.module));
  else if (!FRAMEWORKS.some(({ modules }) => modules.test(callee.module)))
    migration.report(call, FRAMEWORK, 'handedOver', packageName(callee.module));
}

function mayHoldObject(argument: ts.Node): boolean {
  const node = unwrap(argument);
  if (ts.isObjectLiteralExpression(node)) return node.properties.map(valueOfProperty).some(mayHoldObject);
  return !ts.isLiteralExpression(node) && !ts.isTemplateExpression(node) && !isFunction(node);
}

/** An older wrapper looks for the methods of SDK 1, and without them traces nothing. */
function checkSentry(migration: Migration, call: Invocation, name: string): void {
  const { model, home } = migration;
  const inUse = semver.validRange(lockedVersion(model, home, name) ?? rangeOf(model, home, name) ?? 'none');
  if (!inUse || !semver.intersects(inUse, `>=${FIRST_SENTRY}`))
    migration.report(call, FRAMEWORK, 'tooOld', name, FIRST_SENTRY);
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
  const old = oldFrameworks(migration.model).find(
    ({ framework, home }) => framework === extApps && home.folder === migration.home.folder,
  );
  const readsContext = migration.flow.functions(args.at(-1)!).some(({ parameters }) => parameters.length > 1);
  const isTool = calledName(call) === 'registerAppTool';
  if (!old || !isTypeScript(call)) {
    if (isTool && args[2]) adaptConfig(migration, args[2], args.at(-1));
  } else if (readsContext || (isTool && migration.zod.needsAdapter)) migration.reports.push(obstacleTo(old));
  else migration.cast(server, 'never');
}
