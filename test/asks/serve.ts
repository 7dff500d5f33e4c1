// A server with the support modules, served in this process, one request at a time as a 2026 client sends them.
import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { META } from '../helpers/wire.js';

export const SURE = { message: 'Go on?', requestedSchema: { type: 'object', properties: {} } };
export const say = (text) => ({ content: [{ type: 'text', text: String(text) }] });
export const textOf = ({ result }) => result.content[0].text;

/** `setUp` gets each new server, and `handler` is its one tool. */
export function serve(setUp, handler) {
  const mcp = createMcpHandler(() => {
    const server = new McpServer({ name: 'test', version: '1.0.0' }, { capabilities: { logging: {} } });
    setUp(server);
    server.registerTool('tool', {}, (ctx) => handler(server.server, ctx));
    return server;
  });
  onTestFinished(() => mcp.close());

  async function call(
    params = {},
    { user, signal, capabilities = { elicitation: {}, roots: {}, sampling: {} }, meta } = {},
  ) {
    const _meta = { [`${META}protocolVersion`]: '2026-07-28', [`${META}clientCapabilities`]: capabilities, ...meta };
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': 'tools/call',
      'mcp-name': 'tool',
      ...(user && { authorization: `Bearer ${user}` }),
    };
    const body = JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: 'tool', ...params, _meta },
    });
    const response = await mcp.fetch(new Request('http://localhost/mcp', { method: 'POST', headers, body, signal }));
    const messages = ((await response.text()).match(/(?<=^|^data: )\{.*/gm) ?? []).map((line) => JSON.parse(line));
    return { ...messages.at(-1), notifications: messages.slice(0, -1).map((each) => each.params) };
  }

  /** Gives the same answer to each question of a reply. */
  function answer({ result: { inputRequests, requestState } }, response = { action: 'accept' }, options = {}) {
    const inputResponses = Object.fromEntries(Object.keys(inputRequests).map((key) => [key, response]));
    return call({ requestState, inputResponses }, options);
  }
  return { call, answer };
}
