// Settings in front of the server that name the headers it may receive.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import { configFiles, matchesIn } from './config-files.js';

const RULE = defineRule({
  id: 'proxy-headers',
  severity: 'warning',
  summary: 'A proxy lists request headers and leaves out the new ones.',
  page: 'basic/transports/streamable-http',
  reasons: {
    missing: {
      message:
        'This lists request headers and leaves out Mcp-Method and Mcp-Name. A 2026 request without them is refused.',
      fix: 'Allow and forward Mcp-Method, Mcp-Name and Mcp-Protocol-Version.',
    },
  },
});

const ALLOW_LIST =
  /(?:access-?control-?|cors[-_])?allow(?:ed)?[-_]?headers\b(?![^\n]*(?:\*|request[-_]headers))|proxy_pass_request_headers\s+off/gi;
/** A list, or an item of one, that names the session header. */
const SESSION_ITEM = /(?<=^[ \t]*-[ \t]*["']?|\[[^\]\n]*["'])mcp-session-id/gim;

export function proxyHeaders(model: Model): Report[] {
  return configFiles(model)
    .filter(({ text }) => !/mcp[-_]method/i.test(text))
    .flatMap((file) => {
      const lists = matchesIn(file, ALLOW_LIST);
      return lists.length > 0 || /expose/i.test(file.text) ? lists : matchesIn(file, SESSION_ITEM);
    })
    .map((place) => RULE.in(place, 'missing'));
}
