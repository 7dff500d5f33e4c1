// Bare 2026-07-28 messages, for what the official clients would never send or would hide.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';

export const META = 'io.modelcontextprotocol/';

function withEnvelope(params) {
  const envelope = { [`${META}protocolVersion`]: '2026-07-28', [`${META}clientCapabilities`]: {} };
  return { ...params, _meta: { ...envelope, ...params._meta } };
}

/** A header that is given as undefined is left out. */
export async function post({ url }, method, params = {}, headers = {}) {
  const all = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': method,
    'mcp-name': params.name ?? params.uri,
    ...headers,
  };
  const response = await fetch(url, {
    method: 'POST',
    headers: Object.entries(all).filter(([, value]) => value !== undefined),
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: withEnvelope(params) }),
  });
  const text = await response.text();
  const messages = (text.match(/(?<=^|^data: )\{.*/gm) ?? []).map((line) => JSON.parse(line));
  return { ...messages.at(-1), status: response.status, headers: response.headers, text, messages };
}

/** One stdio pipe. A request resolves with all that came up to its response. */
export function converse(project, entry) {
  const child = spawn(process.execPath, [entry], { cwd: project, stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let id = 0;
  async function send(message) {
    write({ id: ++id, ...message });
    const seen = [];
    while (seen.at(-1)?.id !== id) seen.push(JSON.parse((await lines.next()).value));
    return seen;
  }
  return {
    send,
    modern: (method, params = {}) => send({ method, params: withEnvelope(params) }),
    notify: (method) => write({ method }),
    end: () => child.stdin.end(),
  };
}
