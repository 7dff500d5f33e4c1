export const MODERN_VERSION = '2026-07-28';
export const LEGACY_VERSION = '2025-11-25';

export const ErrorCode = {
  legacyResourceNotFound: -32002,
  headerMismatch: -32020,
  unsupportedVersion: -32022,
  methodNotFound: -32601,
  invalidParams: -32602,
} as const;

export const CLIENT_INFO = { name: 'mcp-stateless-verify', version: '1.0.0' };
export const CLIENT_CAPABILITIES = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };

/** `field` holds the entries in a result, and `key` tells one entry from another. */
export const LISTS = [
  { method: 'tools/list', field: 'tools', key: 'name', capability: 'tools', noun: 'tool' },
  { method: 'prompts/list', field: 'prompts', key: 'name', capability: 'prompts', noun: 'prompt' },
  { method: 'resources/list', field: 'resources', key: 'uri', capability: 'resources', noun: 'resource' },
  {
    method: 'resources/templates/list',
    field: 'resourceTemplates',
    key: 'uriTemplate',
    capability: 'resources',
    noun: 'resource template',
  },
] as const;

export type List = (typeof LISTS)[number];

const MAX_PAGES = 1000;

/** Follows `nextCursor` to the end of a list. */
export async function allPages<Page extends { nextCursor?: unknown }>(
  fetchPage: (params: { cursor?: string }) => Promise<Page>,
): Promise<Page[]> {
  const pages: Page[] = [];
  let cursor: unknown;
  do {
    if (pages.length === MAX_PAGES) throw new Error(`a list that goes on past ${MAX_PAGES} pages`);
    const page = await fetchPage(typeof cursor === 'string' ? { cursor } : {});
    pages.push(page);
    cursor = page.nextCursor;
  } while (typeof cursor === 'string' && cursor !== '');
  return pages;
}
