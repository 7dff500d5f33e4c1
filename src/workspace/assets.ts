import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// Resolved through the package's own name, so it holds in the source tree and in the bundle alike.
const packageRoot = dirname(createRequire(import.meta.url).resolve('mcp-stateless-codemod/package.json'));

/** The absolute path of a file that ships with this package. */
export function assetPath(...segments: string[]): string {
  return join(packageRoot, ...segments);
}
