// Types of SDK 1 whose arguments or members changed.
import { isSdk } from '../../src/model/sdk.js';
import { findAll } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import type { Migration } from './migration.js';

export function moveTypes(migration: Migration, file: ts.SourceFile): void {
  for (const type of findAll(file, ts.isTypeReferenceNode)) {
    if (!type.typeArguments || !isSdk(migration.flow, type.typeName, /^RequestHandlerExtra$/)) continue;
    migration.draft.replaceRange(type, type.typeName.end, type.end, '');
    type.typeArguments.forEach((argument) => migration.forget(argument));
  }
}
