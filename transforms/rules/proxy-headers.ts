// Settings in front of the server that name the headers it may receive.
import type { Report, Rule } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { configFiles, reportMatches } from './config-files.js';

const RULE: Rule = {
  rule: 'proxy-headers',
  severity: 'warning',
  message: 'This lists request headers and leaves out Mcp-Method and Mcp-Name. A 2026 request without them is refused.',
  fix: 'Allow and forward Mcp-Method, Mcp-Name and Mcp-Protocol-Version.',
  page: 'basic/transports/streamable-http',
};

const ALLOW_LIST =
  /(?:access-?control-?|cors[-_])?allow(?:ed)?[-_]?headers\b(?![^\n]*(?:\*|request[-_]headers))|proxy_pass_request_headers\s+off/gi;
/** A list, or an item of one, that names the session header. */
const SESSION_ITEM = /(?<=^[ \t]*-[ \t]*["']?|\[[^\]\n]*["'])mcp-session-id/gim;

export function proxyHeaders(model: Model): Report[] {
  return configFiles(model)
    .filter(({ text }) => !/mcp[-_]method/i.test(text))
    .flatMap((file) => {
      const lists = reportMatches(file, ALLOW_LIST, RULE);
      return lists.length > 0 || /expose/i.test(file.text) ? lists : reportMatches(file, SESSION_ITEM, RULE);
    });
}
