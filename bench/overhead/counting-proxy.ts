import { once } from 'node:events';
import { type AddressInfo, createConnection, createServer } from 'node:net';

export interface CountingProxy {
  port: number;
  roundTrips(): number;
}

/** Stands before a local port. A round trip is counted each time that a reply follows a request. */
export async function countingProxy(target: number): Promise<CountingProxy> {
  let count = 0;
  const server = createServer((client) => {
    const store = createConnection(target, '127.0.0.1');
    let isWaiting = false;
    client.on('data', () => (isWaiting = true));
    store.on('data', () => {
      if (isWaiting) count++;
      isWaiting = false;
    });
    client.pipe(store).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, roundTrips: () => count };
}
