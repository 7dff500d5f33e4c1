import { expect, test } from 'vitest';
import { serversOf } from '../../src/model/servers/servers.js';
import { unseenHandlersOf } from '../../src/model/servers/unseen.js';
import { modelOf } from '../helpers/models.js';

async function unseen(code) {
  const model = await modelOf({
    'server.js': `import { McpServer } from '@modelcontextprotocol/server';
      import { serveStdio } from '@modelcontextprotocol/server/stdio';
      import lib from 'lib';
      export const server = new McpServer({});
      ${code}`,
  });
  return unseenHandlersOf(model, serversOf(model)[0]).map(({ node }) => node.getText());
}

test.each([
  ['a table', "for (const { name, run } of [{ name: 'a', run() {} }]) server.registerTool(name, {}, run);"],
  ['a helper', "const add = ({ to }) => to.registerTool('a', {}, () => {}); add({ to: server });"],
  ['a factory for the SDK', 'serveStdio(() => server); console.error(server);'],
  ['a registry of its own', "const own = { registerTool() {} }; own.registerTool('a');"],
])('the list of handlers is complete with %s', async (_, code) => expect(await unseen(code)).toEqual([]));

test.each([
  ['a package that is handed the server', 'lib.addTools({ server });', '{ server }'],
  ['a package that is handed the low-level server', 'lib.addTools(server.server);', 'server.server'],
  ['a plug-in that is loaded by path', '(await import(lib.path)).default(server);', 'server'],
  ['a proxy', 'new Proxy(server, {});', 'server'],
  ['a replaced method', 'server.registerTool = () => {};', 'server.registerTool'],
  ['a replaced prototype', 'McpServer.prototype.registerTool = () => {};', 'McpServer.prototype.registerTool'],
  ['a bound method', 'const add = server.registerTool.bind(server);', 'server.registerTool'],
  ['a computed method', 'server[lib.method]();', 'server[lib.method]'],
  ['a receiver that was not traced', "lib.ready((host) => host.registerTool('a', {}, () => {}));", 'host'],
])('the list of handlers may be incomplete with %s', async (_, code, place) =>
  expect(await unseen(code)).toEqual([place]),
);
