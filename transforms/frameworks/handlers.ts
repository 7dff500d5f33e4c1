// The bridge for a framework whose handler takes a `Request`. It goes outside all that the project puts around that.
import type { ts } from '../../src/analysis/syntax/typescript.js';
import { filesMatching } from '../../src/model/package-code.js';
import { fetchHandlersIn } from '../entry/bridge/fetch-handlers.js';
import { placeFetchBridge, placeHttpBridge } from '../entry/bridge/place.js';
import type { Edit, Use } from './framework.js';

/** `sites` are where the framework's handlers or transports are made. */
export function bridgeHandlers(use: Use, sites: ts.Node[], options: string[]): Edit | undefined {
  const files = [...new Set(sites.map((site) => site.getSourceFile()))];
  const listens = filesMatching(use, /\.listen\(|['"]@hono\/node-server['"]/).some(
    ({ fileName }) => !use.model.sources.isTest(fileName),
  );
  const exported = files.map((file) => entriesAbove(use, file, new Set()));
  const handlers = [...new Set(exported.flat())].flatMap(fetchHandlersIn);
  if (files.length === 0) return undefined;
  // A route file is served by its framework, which may run anywhere.
  if (listens && !handlers.some(({ form }) => form === 'export'))
    return (draft) => files.forEach((file) => placeHttpBridge(draft, file, options));
  if (exported.some((entries) => entries.length === 0)) return undefined;
  return (draft) => handlers.forEach((handler) => placeFetchBridge(draft, handler, options));
}

/** The file itself if a platform calls it, and otherwise the nearest such files that import it. */
function entriesAbove(use: Use, file: ts.SourceFile, seen: Set<ts.SourceFile>): ts.SourceFile[] {
  if (seen.has(file) || use.model.sources.isTest(file.fileName)) return [];
  seen.add(file);
  if (fetchHandlersIn(file).length > 0) return [file];
  const { files, sources } = use.model;
  return files
    .filter(({ fileName }) => sources.importedBy(fileName).includes(file.fileName))
    .flatMap((importer) => entriesAbove(use, importer, seen));
}
