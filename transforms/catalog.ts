// The transforms in the order in which they run. This file loads no parser, so that `list` and `--help` are quick.

export interface CatalogEntry {
  name: string;
  summary: string;
  /** Why a server needs it, for someone who decides whether to take the change. */
  why: string;
  /** Runs only when it is named. */
  optIn?: boolean;
  /** A bridged package takes it too. */
  alsoBridged?: boolean;
}

export const CATALOG: readonly CatalogEntry[] = [
  {
    name: 'frameworks',
    summary: 'Upgrades or replaces an MCP framework that is on SDK 1',
    why: 'A server cannot leave SDK 1 before the framework that builds or drives it does.',
  },
  {
    name: 'tasks',
    summary: 'Keeps experimental tasks, and offers them to 2026 clients as the tasks extension',
    why: 'SDK 2 has no tasks of 2025-11-25, and a 2026 client knows only the redesigned extension.',
  },
  {
    name: 'sdk-v2',
    summary: 'Moves @modelcontextprotocol/sdk 1.x to the 2.x packages',
    why: 'SDK 1 cannot speak 2026-07-28.',
    alsoBridged: true,
  },
  {
    name: 'initialize',
    summary: 'Removes initialize handlers and hooks, and reads the client from each request',
    why: '2026 clients never send initialize, so nothing learnt there is known about them.',
  },
  {
    name: 'handles',
    summary: 'Replaces state kept per session with a handle argument',
    why: '2026 clients have no session, so their state would be lost or shared with other clients.',
  },
  {
    name: 'mrtr',
    summary: 'Turns elicitation, sampling and roots requests into multi round-trip returns',
    why: 'A server cannot send a request to a 2026 client. It returns its question, and the client calls again.',
  },
  {
    name: 'result-type',
    summary: 'Adds resultType, the cache fields and the new error codes to hand-rolled results',
    why: '2026 clients reject a result without resultType, and a list without ttlMs and cacheScope.',
  },
  {
    name: 'subscriptions',
    summary: 'Delivers resource updates and list changes through subscriptions/listen',
    why: '2026 clients never send resources/subscribe and have no GET stream, so they would miss every change.',
  },
  {
    name: 'logging',
    summary: 'Sends log messages and progress on the request that caused them',
    why: 'A 2026 client receives them only on its own request, and logs only at the level that it asked for.',
  },
  {
    name: 'cors',
    summary: 'Allows the new request headers in CORS lists',
    why: 'A browser refuses to send Mcp-Method and Mcp-Name unless the server allows them.',
    alsoBridged: true,
  },
  {
    name: 'cache',
    summary: 'Lets clients cache lists that are provably static (with --cache-ttl)',
    why: 'Without a lifetime, a 2026 client fetches each list again whenever it needs it.',
  },
  {
    name: 'idempotency',
    summary: 'Gives tools with side effects an optional key, so that a repeated call runs once',
    why: 'A 2026 client cannot resume a broken stream. It sends the call again, and the effect happens twice.',
    optIn: true,
  },
  {
    name: 'entry',
    summary: 'Opens the server to 2026 clients, on stdio and HTTP',
    why: 'A server that is connected straight to a transport speaks only 2025-11-25.',
  },
  {
    name: 'retire-2025',
    summary: 'Removes the session code and refuses 2025 clients (with --legacy reject)',
    why: 'Sessions, event streams and the handshake serve only 2025 clients.',
  },
  {
    name: 'oauth',
    summary: 'Sends and checks iss, and keeps credentials with their issuer',
    why: 'A code or a credential must never reach another authorization server than the one that issued it.',
    alsoBridged: true,
  },
  {
    name: 'client',
    summary: "Lets the project's own clients and gateways reach servers of both eras",
    why: 'A server that serves only 2026 refuses their handshake, and has no ping, subscribe or log level.',
    alsoBridged: true,
  },
  {
    name: 'support',
    summary: 'Updates the support modules that an earlier run copied',
    why: 'They hold encryption, identity and leases, and a fix reaches a server only through its copies.',
    alsoBridged: true,
  },
];
