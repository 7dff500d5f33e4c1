// Finds the node that takes a command: after a failover, through a sentinel, or where a cluster redirects it.
import { createClient } from 'redis';
import { StoreError } from '../requests/request.js';

const TIMEOUT_MS = 1000;
const MAX_REDIRECTS = 5;

export type Client = ReturnType<typeof createClient>;

/** By URL. */
const clients = new Map<string, Promise<Client>>();
/** The other members of a cluster. */
const members = new Set<string>();
/** Where the keys with each hash tag were last found. */
const homes = new Map<string, string>();
let turn = 0;

export async function sendToPrimary(command: string[], timeoutMs: number): Promise<unknown> {
  const tag = /\{.*?\}/.exec(command[command[0] === 'EVAL' ? 3 : 1] ?? '')?.[0] ?? '';
  let url = homes.get(tag) ?? (await someNode());
  let isAsked = false;
  for (let redirects = 0; ; redirects++) {
    try {
      const reply = await send(url, command, timeoutMs, isAsked);
      if (!isAsked) homes.set(tag, url);
      return reply;
    } catch (error) {
      homes.delete(tag);
      const { message } = error as Error;
      const [, redirect, host = '', port = ''] = /^(MOVED|ASK) \d+ (.*):(\d+)$/.exec(message) ?? [];
      if (redirects >= MAX_REDIRECTS || !(redirect || /\bREADONLY\b/.test(message))) throw error;
      isAsked = redirect === 'ASK';
      url = redirect ? at(url, host, port) : await primaryOf(url);
    }
  }
}

/** The nodes that are known take turns, so that one which is down costs one attempt. */
export async function someNode(): Promise<string> {
  const seeds = process.env['MCP_STATE_URL']?.split(/,\s*(?=rediss?:)/).filter(Boolean) ?? [];
  if (seeds.length === 0)
    throw new StoreError('The server is not set up: MCP_STATE_URL must name its Redis or Valkey.');
  const known = [...seeds, ...members];
  const url = new URL(known[turn++ % known.length]!);
  const name = url.searchParams.get('sentinel');
  if (name === null) return url.href;
  url.search = '';
  const ask = (parts: Partial<URL>): Promise<unknown> =>
    send(Object.assign(new URL(url.href), { pathname: '' }, parts).href, ['SENTINEL', 'GET-MASTER-ADDR-BY-NAME', name]);
  // A sentinel has the password of its nodes, or none.
  const primary = (await ask({}).catch(() => ask({ username: '', password: '' }))) as [string, string] | null;
  if (!primary) throw new Error(`the sentinel knows no ${name}`);
  return at(url.href, ...primary);
}

/** A primary that has become a replica knows its successor. Its own name may lead there by now, so it is let go. */
async function primaryOf(url: string): Promise<string> {
  const [role, host, port] = (await send(url, ['ROLE']).finally(() => drop(url))) as string[];
  return role === 'slave' ? at(url, host!, port!) : url;
}

/** The same credentials and database at another address. */
function at(url: string, host: string, port: string | number): string {
  const other = new URL(url);
  if (host) other.hostname = host.includes(':') ? `[${host}]` : host;
  other.port = String(port);
  return other.href;
}

async function send(url: string, command: string[], timeoutMs = TIMEOUT_MS, isAsked = false): Promise<unknown> {
  if (!clients.has(url)) clients.set(url, open(url));
  const opening = clients.get(url)!;
  let client: Client | undefined;
  try {
    client = await opening;
    if (isAsked) client.sendCommand(['ASKING']).catch(() => {});
    return await inTime(client.sendCommand(command), timeoutMs);
  } catch (error) {
    if ((!client?.isReady || error instanceof Silence) && clients.get(url) === opening) drop(url);
    throw error;
  }
}

function drop(url: string): void {
  clients.get(url)?.then(close, () => {});
  clients.delete(url);
}

async function open(url: string): Promise<Client> {
  const client = await connect(url);
  // Any node but a cluster's refuses this.
  const slots = await inTime(client.sendCommand(['CLUSTER', 'SLOTS'])).catch(() => []);
  for (const [, , ...nodes] of slots as [number, number, ...[string, number][]][])
    for (const [host, port] of nodes) members.add(at(url, host, port));
  return client;
}

/** A connection that is never made again by itself, since the next may have to go elsewhere. */
export async function connect(url: string): Promise<Client> {
  const client: Client = createClient({ url, disableOfflineQueue: true, socket: { reconnectStrategy: false } });
  client.on('error', () => {}).unref();
  try {
    await inTime(client.connect(), 3 * TIMEOUT_MS);
    return client;
  } catch (error) {
    close(client);
    throw error;
  }
}

export function close(client: Client): void {
  if (client.isOpen) client.destroy();
}

class Silence extends Error {}

export function inTime<T>(answer: Promise<T>, timeoutMs = TIMEOUT_MS): Promise<T> {
  return new Promise((resolve, reject) => {
    // An answer that came while this process was blocked is read before the immediate runs.
    const timer = setTimeout(() => setImmediate(reject, new Silence('no answer')), timeoutMs);
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
