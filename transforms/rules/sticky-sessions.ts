// Settings that send a client back to the replica that holds its session.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import type { Settings } from '../settings.js';
import { configFiles, matchesIn } from './config-files.js';

const RULE = defineRule({
  id: 'sticky-sessions',
  severity: 'warning',
  summary: 'A proxy or a load balancer relies on sessions, which 2026 clients do not have.',
  page: 'basic/transports/streamable-http',
  reasons: {
    byHeader: {
      message: 'This goes by the Mcp-Session-Id header, which 2026 clients do not send, so it treats them all as one.',
      fix: 'Keep it for requests that have the header, and balance or limit the others in another way.',
    },
    sticky: (store: Settings['store']) => ({
      message:
        'This keeps a client on one replica. 2026 has no sessions, and its clients need not keep a cookie or an address.',
      fix: `Keep it for 2025 clients. For the others give all replicas one MCP_STATE_SECRET${store === 'redis' ? ' and MCP_STATE_URL' : ', and migrate with --stateless, or with --store redis if the server has handles'}.`,
    }),
  },
});

const SESSION_HEADER = /\bhttp_mcp_session_id\b|mcp-session-id/i;
const ROUTES =
  /hash|stick|balance|affinity|lb_policy|limit_req_zone|limit_conn_zone|\bmap\b|httpHeaderName|header_name/i;
const STICKY = new RegExp(
  [
    /\bip_hash\b|\bhash\s+\$(?:binary_)?(?:remote_addr|cookie_)|\bsticky\s+(?:cookie|route|learn)\b/, // nginx
    /sessionAffinity["']?\s*:\s*["']?ClientIP|\/affinity["']?\s*:\s*["']?cookie|\/upstream-hash-by\b|\bconsistentHash\b/, // Kubernetes
    /\bbalance\s+source\b|\bstick\s+on\b|\bcookie\s+\w+\s+insert\b|\bstickysession=/, // HAProxy, Apache
    /\blb_policy\s+(?:cookie|ip_hash|client_ip_hash)|\.sticky\b|\bsticky\s*:(?!\s*false)|\bhash_policy\b/, // Caddy, Traefik, Envoy
    /\bstickiness\s*\{|stickiness\.enabled(?!\W+false)|session[_-]?affinity["']?\s*[=:]\s*["']?(?:true|client_ip|generated_cookie)/, // clouds
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

export function stickySessions(model: Model, { store }: Settings): Report[] {
  return configFiles(model).flatMap((file) => {
    const byHeader = matchesIn(file, /\S.*/g).filter(({ start, end }) => {
      const line = file.text.slice(start, end);
      return SESSION_HEADER.test(line) && ROUTES.test(line);
    });
    const others = matchesIn(file, STICKY);
    return [
      ...byHeader.map((place) => RULE.in(place, 'byHeader')),
      ...others
        .filter(({ start }) => !byHeader.some((each) => each.start <= start && start < each.end))
        .map((place) => RULE.in(place, 'sticky', store)),
    ];
  });
}
