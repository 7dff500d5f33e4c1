// A server or client that a dependency makes is that dependency's SDK 1, whatever this package moves to.
import { isBuiltin } from 'node:module';
import type { External, Value } from '../../src/analysis/flow/values.js';
import { calledName, pathOf, receiverOf } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import { packageName } from '../../src/edit/dependencies.js';
import { isSdk } from '../../src/model/sdk.js';
import { declaredRange } from '../../src/workspace/manifest.js';
import { FRAMEWORKS } from '../frameworks/known.js';
import { declaredType, sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';
import { DEPENDENCY } from './rules.js';

const USES_SERVER =
  /^(?:connect|tool|prompt|resource|register(?:Tool|Prompt|Resource)|set(?:Request|Notification)Handler)$/;

export function checkForeignServer(migration: Migration, call: ts.CallExpression): void {
  const { flow, home, model } = migration;
  const receiver = USES_SERVER.test(calledName(call) ?? '') ? receiverOf(call) : undefined;
  if (!receiver || model.sources.isTest(pathOf(call))) return;
  const isOfTheSdk =
    isSdk(flow, call.arguments[0], /Transport\b|Schema$/) ||
    /^(?:(?:Mcp)?Server|Client)$/.test(sdkTypeName(flow, declaredType(flow, receiver)) ?? '');
  if (!isOfTheSdk) return;
  const isDependency = (value: Value): value is External => {
    if (value.kind !== 'external' || isBuiltin(value.module) || !/^[@\w]/.test(value.module)) return false;
    const manifests = [home.manifest, model.tree.packageOf('package.json').manifest];
    const isDeclared = manifests.some((manifest) => declaredRange(manifest, packageName(value.module)));
    return (
      isDeclared && !ONLY_HOLDS.test(value.module) && !FRAMEWORKS.some(({ modules }) => modules.test(value.module))
    );
  };
  const values = flow
    .values(receiver)
    .flatMap((value) => (value.kind === 'instance' ? flow.basesOf(value.node, false) : [value]));
  // What a cache or a wrapper gives back is the server that it was given.
  if (values.some((value) => value.kind === 'external' && value.module === 'sdk' && value.site)) return;
  const foreign = values.find(isDependency);
  if (foreign) migration.report(receiver, DEPENDENCY, 'makes', packageName(foreign.module));
}

const ONLY_HOLDS = /^(?:awilix|tsyringe|inversify|typedi|lodash|lru-cache|@nestjs\/)/;
