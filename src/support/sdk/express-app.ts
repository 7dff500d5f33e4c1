// On localhost, SDK 2's app refuses every request from another origin, before the server's own CORS is asked.
import { type CreateMcpExpressAppOptions, createMcpExpressApp as createApp } from '@modelcontextprotocol/express';

/** The app as SDK 1 made it: it checks the Host header, and leaves the Origin to the server. */
export function createMcpExpressApp(options: CreateMcpExpressAppOptions = {}): ReturnType<typeof createApp> {
  const { host = '127.0.0.1', allowedHosts = ['localhost', '127.0.0.1', '[::1]'] } = options;
  // The SDK reads `host` only to choose its checks.
  return createApp(['127.0.0.1', 'localhost', '::1'].includes(host) ? { ...options, host: '', allowedHosts } : options);
}
