// Carries changes between replicas, since a client's stream and the call that makes a change may reach different ones.
import { randomUUID } from 'node:crypto';
import type { ServerEvent } from '@modelcontextprotocol/server';
import {
  type Announcer,
  type Relay,
  announcer,
  endStreams,
  relays,
  tellStreams,
} from '../subscriptions/subscriptions.js';
import { close, connect, inTime, someNode } from './redis-nodes.js';
import { redis } from './redis.js';

const PING_MS = 5000;
const JOIN_ATTEMPTS = 6;
const REMEMBERED_IDS = 1000;
/** The write sends this to the primary. What is published there reaches its replicas too, but not the reverse. */
const PUBLISH = `redis.call('DEL', KEYS[1]) redis.call('PUBLISH', KEYS[1], ARGV[1])`;

interface Message {
  id: string;
  from: string;
  event: ServerEvent;
  client?: string;
}

/** `name` keeps this server's changes apart from those of others that use the same Redis. */
export function shareChanges<T>(server: T, name: string): T {
  relayOf(name);
  return server;
}

/** Tells all 2026 clients that listen to another replica. */
export function otherReplicas(name: string): Announcer {
  return announcer(relayOf(name).publish);
}

function relayOf(name: string): Relay {
  if (!relays.has(name)) relays.set(name, open(`mcp:{${name}}:changes`));
  return relays.get(name)!;
}

function open(channel: string): Relay {
  const self = randomUUID();
  const heard = new Set<string>();
  const toldAll = new Set<string>();
  let joined: Promise<void> | undefined;

  function hear(text: string): void {
    const { id, from, event, client } = JSON.parse(text) as Message;
    // A message whose receipt was lost is published again.
    if (from === self || heard.has(id)) return;
    if (heard.add(id).size > REMEMBERED_IDS) heard.delete(heard.values().next().value!);
    tellStreams(event, client);
  }

  async function subscribe(): Promise<void> {
    const client = await connect(await someNode());
    await inTime(client.subscribe(channel, hear)).catch((error: unknown) => {
      close(client);
      throw error;
    });
    // Changes are missed from here on. A client whose stream ends opens another, and reads again.
    const lose = (): void => {
      clearInterval(pings);
      close(client);
      joined = undefined;
      void endStreams();
    };
    const pings = setInterval(
      () => inTime(client.ping(), PING_MS / 2).catch(() => client.emit('error')),
      PING_MS,
    ).unref();
    client.once('error', lose);
  }

  async function join(attemptsLeft = JOIN_ATTEMPTS): Promise<void> {
    try {
      await subscribe();
    } catch (error) {
      if (attemptsLeft > 1) return join(attemptsLeft - 1);
      joined = undefined;
      throw error;
    }
  }

  return {
    join: () => (joined ??= join()),
    publish(event, client) {
      // A loop over all servers meets the caller's own, whose client has just been told with everyone else.
      const key = JSON.stringify(event);
      if (client !== undefined && toldAll.has(key)) return;
      if (client === undefined && toldAll.add(key).size === 1) setTimeout(() => toldAll.clear());
      const message = JSON.stringify({ id: randomUUID(), from: self, event, client });
      redis(['EVAL', PUBLISH, 1, channel, message], 30_000).catch((error: Error) =>
        console.error(`Could not tell the other replicas of a change: ${error.message}`),
      );
    },
  };
}
