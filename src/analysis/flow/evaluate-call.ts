import type { ts } from '../syntax/typescript.js';
import type { Flow } from './flow.js';
import type { Value } from './values.js';

export { asyncBodyOf, isImportCall } from '../syntax/calls.js';

export function resultsOfCalling(flow: Flow, callback: ts.Node): Value[] {
  return flow.functions(callback).flatMap((fn) => flow.returned(fn).flatMap((result) => flow.values(result)));
}
