// An SDK 1 server with state, questions, logs and subscriptions.
import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SubscribeRequestSchema, UrlElicitationRequiredError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

export const say = (text) => ({ content: [{ type: 'text', text: String(text) }] });
const FORM = { type: 'object', properties: {} };

/** `events` gets what the server's code does. */
export function pantry(events = [], everyServer = new Set()) {
  const capabilities = { logging: {}, resources: { subscribe: true } };
  const mcp = new McpServer({ name: 'pantry', version: '1.0.0' }, { capabilities });
  const { server } = mcp;
  const [shelf, watched] = [[], new Set()];
  const update = (uri) => watched.has(uri) && server.sendResourceUpdated({ uri });
  everyServer.add(update);
  server.onclose = () => everyServer.delete(update);
  server.setRequestHandler(SubscribeRequestSchema, ({ params }) => (watched.add(params.uri), {}));
  const text = { inputSchema: { text: z.string() } };

  mcp.registerTool('add', text, async (args) => (shelf.push(args.text), await update('pantry://shelf'), say(shelf)));
  mcp.registerTool('echo', text, (args) => say(args.text));
  mcp.registerTool(
    'restock',
    {},
    async () => (await Promise.all([...everyServer].map((each) => each('pantry://all'))), say('ok')),
  );
  mcp.registerTool('confirm', { inputSchema: { text: z.string(), timeout: z.number().optional() } }, async (args) => {
    events.push(`before ${args.text}`);
    try {
      const { action } = await server.elicitInput(
        { message: args.text, requestedSchema: FORM },
        { timeout: args.timeout },
      );
      return say(`${args.text}: ${action}`);
    } finally {
      events.push(`after ${args.text}`);
    }
  });
  mcp.registerTool('sign_in', {}, () => {
    if (events.includes('signed in')) return say('welcome');
    throw new UrlElicitationRequiredError([
      { mode: 'url', message: 'Sign in', url: 'https://example.test/', elicitationId: 'e' },
    ]);
  });
  mcp.registerTool('chatter', text, async (args, { _meta, sendNotification }) => {
    await server.sendLoggingMessage({ level: 'debug', data: `quiet ${args.text}` });
    await server.sendLoggingMessage({ level: 'error', data: `loud ${args.text}` });
    if (_meta?.progressToken !== undefined)
      await sendNotification({
        method: 'notifications/progress',
        params: { progressToken: _meta.progressToken, progress: 1 },
      });
    await new Promise((resolve) => setTimeout(resolve, 20));
    return say('done');
  });
  mcp.registerTool('wait', {}, async ({ signal }) => {
    events.push('waiting');
    await once(signal, 'abort');
    events.push('cancelled');
    return say('too late');
  });
  mcp.registerTool('route', { inputSchema: { region: z.string().meta({ 'x-mcp-header': 'Region' }) } }, ({ region }) =>
    say(region),
  );
  const reads = {
    shelf: () => shelf,
    clock: () => `${new Date().toISOString()}, ${process.uptime()} s`,
    sign: () => 'Open',
  };
  for (const [name, read] of Object.entries(reads))
    mcp.registerResource(name, `look://${name}`, {}, ({ href }) => ({ contents: [{ uri: href, text: `${read()}` }] }));
  mcp.registerPrompt('mouldy', {}, () => Promise.reject(Object.assign(new Error('Mouldy'), { code: -32020 })));
  return mcp;
}
