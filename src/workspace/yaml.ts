import { createRequire } from 'node:module';
import type { Document } from 'yaml';

/** Few projects have YAML that planning reads, so the parser is loaded on use. Faults are passed over. */
export function parseYaml(text: string): Document {
  const yaml = createRequire(import.meta.url)('yaml') as typeof import('yaml');
  return yaml.parseDocument(text, { uniqueKeys: false });
}
