// Names for what edits declare.
import { isNameTaken } from '../analysis/syntax/scope.js';
import type { ts } from '../analysis/syntax/typescript.js';
import { getOrCreate } from '../workspace/get-or-create.js';

const owners = new WeakMap<ts.Node, Map<string, ts.Node>>();

/**
 * The first of `wanted` that neither the file nor another edit in `scope` has, or else the last with a number.
 * `owner` is what the name stands for, and gets the same one each time.
 */
export function newName(scope: ts.Node, owner: ts.Node, ...wanted: string[]): string {
  const given = getOrCreate(owners, scope, () => new Map<string, ts.Node>());
  const isFree = (name: string): boolean =>
    !isNameTaken(scope.getSourceFile(), name) && (given.get(name) ?? owner) === owner;
  let name = wanted.find(isFree);
  for (let count = 2; !name; count++) name = [`${wanted.at(-1)}${count}`].find(isFree);
  given.set(name, owner);
  return name;
}
