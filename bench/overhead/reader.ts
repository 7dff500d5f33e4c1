import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

export type Call = (tool: string, args?: Record<string, unknown>) => Promise<string>;

/** A 2026 client of library-desk that accepts every question. A call gives its text, and throws if the tool fails. */
export async function connectReader(port: number): Promise<Call> {
  const client = new Client(
    { name: 'reader', version: '1.0.0' },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: '2026-07-28' } } },
  );
  client.setRequestHandler('elicitation/create', async () => ({ action: 'accept', content: { weeks: 3 } }));
  await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`)));
  return async (name, args = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('');
    if (isError) throw new Error(`${name} failed: ${text}`);
    return text;
  };
}

export async function createHandle(call: Call): Promise<string> {
  return (await call('create_handle')).replace('handle: ', '');
}
