// Holds the transform's tables to what the installed SDKs really export.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as core from '@modelcontextprotocol/core';
import * as sdk1 from '@modelcontextprotocol/sdk/types.js';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { METHODS } from '../src/model/methods.js';
import { CLIENT, REDECLARED_TYPES, SERVER, canStay, destinationOf, sdkModuleOf } from '../transforms/sdk-v2/symbols.js';
import { ROOT } from './helpers/project.js';

const options = { module: ts.ModuleKind.NodeNext, types: [], noLib: true };
const resolve = (specifier) =>
  ts.resolveModuleName(specifier, join(ROOT, 'index.mts'), options, ts.sys, undefined, undefined, ts.ModuleKind.ESNext)
    .resolvedModule.resolvedFileName;

const OLD = readdirSync(join(ROOT, 'node_modules/@modelcontextprotocol/sdk/dist/esm'), { recursive: true })
  .filter((path) => path.endsWith('.d.ts') && !path.startsWith('examples'))
  .map((path) => `@modelcontextprotocol/sdk/${path.replaceAll('\\', '/').replace(/d\.ts$/, 'js')}`);
const NEW = ['server', 'client']
  .flatMap((side) => [side, `${side}/stdio`, `${side}/validators/ajv`, `${side}/validators/cf-worker`])
  .concat('core', 'node', 'express', 'server-legacy/sse', 'server-legacy/auth')
  .map((name) => `@modelcontextprotocol/${name}`);
const OWN_TYPES = join(ROOT, 'src/support/sdk/sdk1-types.ts');
const program = ts.createProgram([...[...OLD, ...NEW].map(resolve), OWN_TYPES], options);
const checker = program.getTypeChecker();

const known = new Map();
/** Each exported name, and whether it exists at run time. */
function exportsOf(path) {
  if (!known.has(path)) {
    const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));
    const isValue = (symbol) =>
      Boolean(
        (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).flags & ts.SymbolFlags.Value,
      );
    known.set(path, new Map(symbols.map((symbol) => [symbol.name, isValue(symbol)])));
  }
  return known.get(path);
}

const everyExport = OLD.flatMap((specifier) =>
  [...exportsOf(resolve(specifier))].map(([name, isValue]) => ({ module: sdkModuleOf(specifier), name, isValue })),
);

test.each([SERVER, CLIENT])('every export that is mapped exists in SDK 2, from the side of %s', (side) => {
  const paths = new Map(NEW.map((specifier) => [specifier, resolve(specifier)]));
  const mapped = everyExport.flatMap((each) => {
    const destination = destinationOf(each.module, each.name, side);
    return destination ? [{ ...each, destination }] : [];
  });
  const wrong = mapped.filter(({ isValue, destination: { from, name } }) => {
    const found = exportsOf(paths.get(from)).get(name);
    return found === undefined || (isValue && !found);
  });
  expect(mapped.length).toBeGreaterThan(500);
  expect(wrong).toEqual([]);
});

test('nothing that SDK 2 still has is blocked, but for tasks', () => {
  const offered = new Set(NEW.flatMap((specifier) => [...exportsOf(resolve(specifier)).keys()]));
  const blocked = everyExport.filter(
    ({ module, name }) => !destinationOf(module, name, SERVER) && !canStay(module) && !REDECLARED_TYPES.has(name),
  );
  expect(blocked.filter(({ module, name }) => offered.has(name) && !module.startsWith('experimental'))).toEqual([]);
});

test('the support module declares the types that it stands in for', () => {
  expect(new Set(exportsOf(OWN_TYPES).keys())).toEqual(new Set([...REDECLARED_TYPES, 'UncheckedHandler']));
});

test('each request and notification schema maps to its own method in both SDKs', () => {
  const methods = Object.entries(sdk1)
    .map(([name, schema]) => [name, schema?.shape?.method?.values?.values().next().value])
    .filter(([, method]) => method && !method.includes('tasks'));
  expect(METHODS).toEqual(new Map(methods));
  for (const [name, method] of METHODS) expect(core[name].shape.method.value).toBe(method);
});
