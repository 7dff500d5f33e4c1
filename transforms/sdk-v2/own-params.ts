// Before 1.25, SDK 1 handed a handler every key of a request's params. SDK 2 drops those that the protocol lacks.
import { findAll, isAccess, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isSdk } from '../../src/model/sdk.js';
import type { Migration } from './migration.js';
import { UNTRACED } from './rules.js';
import { hasSdkBefore } from './versions.js';

const KEYS = new Map(
  Object.entries({
    'tools/call': ['name', 'arguments', 'task'],
    'prompts/get': ['name', 'arguments'],
    'resources/read': ['uri'],
    'tools/list': ['cursor'],
    'prompts/list': ['cursor'],
    'resources/list': ['cursor'],
    'resources/templates/list': ['cursor'],
  }),
);

export function checkOwnParams(migration: Migration, method: string, handler: ts.Node): void {
  const { model, home, flow } = migration;
  const keys = KEYS.get(method);
  if (!keys || !hasSdkBefore(model, home, '1.25.0')) return;
  const isOwn = (node: ts.Node): boolean => {
    const key = isAccess(node) || (ts.isBindingElement(node) && !node.dotDotDotToken) ? nameOf(node) : undefined;
    if (key === undefined || key === '_meta' || keys.includes(key)) return false;
    const owner = isAccess(node) ? node.expression : node.parent.parent;
    return /\bparams\b/.test(owner.getText()) && isSdk(flow, node, /^Request\.params\.[\w$]+$/);
  };
  const [read] = flow.functions(handler).flatMap((fn) => findAll(fn, isOwn));
  if (read) migration.report(read, UNTRACED, 'ownParam', nameOf(read)!);
}
