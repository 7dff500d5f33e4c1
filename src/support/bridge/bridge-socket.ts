// A socket that carries nothing, and says of its client what the real one says. A session outlives its connection.
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import type { TLSSocket } from 'node:tls';

const FIELDS = [
  'remoteAddress',
  'remoteFamily',
  'remotePort',
  'localAddress',
  'localPort',
  'encrypted',
  'authorized',
  'authorizationError',
  'servername',
  'server',
] as const;

export interface Peer {
  /** Equal for two connections of one client. */
  key: string;
  members: object;
}

const peers = new WeakMap<Socket, Peer>();

export function peerOf(socket: Socket): Peer {
  if (peers.has(socket)) return peers.get(socket)!;
  const real = socket as unknown as Partial<TLSSocket> & Record<string, unknown>;
  const [certificate, x509, protocol] = [
    real.getPeerCertificate?.(true),
    real.getPeerX509Certificate?.(),
    real.getProtocol?.(),
  ];
  const address = socket.address();
  const members = {
    ...Object.fromEntries(FIELDS.map((name) => [name, real[name]])),
    address: () => address,
    ...(real.encrypted && {
      getPeerCertificate: () => certificate,
      getPeerX509Certificate: () => x509,
      getProtocol: () => protocol,
    }),
  };
  const key = [socket.remoteAddress, socket.localAddress, socket.localPort, certificate?.fingerprint256].join(' ');
  peers.set(socket, { key, members });
  return { key, members };
}

class StandInSocket extends Duplex {
  override _read(): void {}

  override _write(_chunk: unknown, _encoding: string, done: () => void): void {
    done();
  }

  destroySoon(): void {
    this.destroy();
  }
}

function unchanged<T>(this: T): T {
  return this;
}

const SETTERS = {
  setTimeout: unchanged,
  setNoDelay: unchanged,
  setKeepAlive: unchanged,
  ref: unchanged,
  unref: unchanged,
};

export function standInSocket({ members }: Peer): Socket {
  const socket = new StandInSocket().on('error', () => {});
  return Object.assign(socket, SETTERS, members) as unknown as Socket;
}
