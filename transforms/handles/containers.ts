// Containers keyed by the session keep their code, and get the handle for a key.
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import { isTransportTable } from '../../src/model/state/sessions.js';
import { type KeyedUse, containerSites, isKeyedByClient } from '../../src/model/state/stashes.js';
import {
  enclosingFunction,
  findAll,
  isAccess,
  isAssignment,
  isTypeScript,
  nameOf,
  outermost,
  propertyNamed,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { stateName } from './cells.js';
import { LISTED, NOT_CONVERTED, UNSTORABLE } from './rules.js';

export function rewriteSessionRead(model: Model, draft: Draft, read: ts.Node): void {
  const isProperty =
    ts.isPropertyAccessExpression(read) &&
    read.name.text === 'sessionId' &&
    model.flow.values(read.expression).every(({ kind }) => kind === 'external');
  const callee = draft.support(read, 'state', isProperty ? 'sessionKey' : 'handleOr');
  draft.replace(
    read,
    `${callee}(${(isProperty ? read.expression : read).getText()})${isProperty && wasNarrowed(read) ? '!' : ''}`,
  );
}

/** TypeScript remembers that `ctx.sessionId` was tested, but not that a call was. */
function wasNarrowed(read: ts.Node): boolean {
  const isTest = ({ parent }: ts.Node): boolean =>
    ts.isPrefixUnaryExpression(parent) ||
    ts.isIfStatement(parent) ||
    ts.isTypeOfExpression(parent) ||
    ts.isConditionalExpression(parent) ||
    (ts.isBinaryExpression(parent) && !isAssignment(parent));
  const isOperand = ts.isConditionalExpression(read.parent)
    ? read.parent.condition === read
    : isTest(read) || ts.isNonNullExpression(read.parent);
  const fn = enclosingFunction(read);
  const earlier =
    fn && isTypeScript(read) && !isOperand
      ? findAll(
          fn,
          (node) => node.end <= read.pos && ts.isPropertyAccessExpression(node) && node.getText() === read.getText(),
        )
      : [];
  return earlier.some(isTest);
}

/** Registers a container, so that a handle's entry is stored and expires. Returns the findings. */
export function keyByClient(
  model: Model,
  draft: Draft,
  use: KeyedUse,
  options: { isShared: boolean; perRequest: boolean; isCompound: boolean },
): Report[] {
  const { node, container, key, byObject } = use;
  if (byObject && supportCallee(model.flow, key) !== 'clientKey')
    draft.wrap(key, `${draft.support(key, 'state', 'clientKey')}(`, ')');
  // A client of a database keeps the state where all replicas see it already.
  if (
    model.flow.values(container).some((value) => value.kind === 'external' && !/^global$|cache|lru/i.test(value.module))
  )
    return [];
  const sites = containerSites(model, container);
  if (sites.length === 0)
    return [
      options.isShared
        ? UNSTORABLE.at(node, 'holds', "an entry in a package's container")
        : NOT_CONVERTED.at(node, 'foreign'),
    ];

  const flags = [options.perRequest && 'perRequest: true', options.isCompound && 'compoundKeys: true'].filter(Boolean);
  for (const site of sites.filter((each) => !isKeyedByClient(model, each))) {
    draft.wrap(
      outermost(site),
      `${isTransportTable(model, container) ? draft.support(site, 'session-table', 'sessionTable') : draft.support(site, 'state', 'keyedByClient')}(${quoted(site, stateName(site))}, `,
      flags.length > 0 ? `, { ${flags.join(', ')} })` : ')',
    );
  }
  return options.isShared ? listings(model, container, sites).map((each) => LISTED.at(each, 'listed')) : [];
}

/** Whether any use of this one's container has a key that holds more than the session id. */
export function hasCompoundKeys(model: Model, use: KeyedUse, all: KeyedUse[]): boolean {
  const sites = containerSites(model, use.container);
  return all.some(
    ({ container, isCompound }) => isCompound && containerSites(model, container).some((site) => sites.includes(site)),
  );
}

export function isFiledPerRequest(model: Model, { container }: KeyedUse): boolean {
  return containerSites(model, container)
    .filter((site) => isKeyedByClient(model, site))
    .flatMap((site) => (outermost(site).parent as ts.CallExpression).arguments.slice(2))
    .some((options) => ts.isObjectLiteralExpression(options) && propertyNamed(options, 'perRequest') !== undefined);
}

function listings(model: Model, container: ts.Node, sites: ts.Node[]): ts.Node[] {
  const isListed = ({ parent }: ts.Node): boolean =>
    ts.isForOfStatement(parent) ||
    ts.isForInStatement(parent) ||
    ts.isSpreadElement(parent) ||
    (isAccess(parent) && /^(?:size|keys|values|entries|forEach)$/.test(nameOf(parent) ?? '')) ||
    (ts.isCallExpression(parent) && /^Object\.(?:keys|values|entries)$/.test(parent.expression.getText()));
  return findAll(
    container.getSourceFile(),
    (node) =>
      ts.isExpression(node) && isListed(node) && containerSites(model, node).some((site) => sites.includes(site)),
  );
}
