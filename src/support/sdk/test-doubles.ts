// Only tests import this. It lets doubles that were written for SDK 1 stand in for the objects of SDK 2.
import type { ServerContext } from '@modelcontextprotocol/server';

type Register = (this: any, name: string, ...rest: any[]) => any;

const REGISTER = { tool: 'registerTool', prompt: 'registerPrompt', resource: 'registerResource' } as const;

type OldMethod = keyof typeof REGISTER;

export type OldMethods = Record<OldMethod, (...args: any[]) => any>;

/** The type of a server whose older methods a test reads. */
export type WithOldMethods<Server> = Server & { [Method in OldMethod]?: any };

/** A `register…` method that calls the double's older method, with the arguments which that one took. */
export function forwardTo(method: OldMethod): Register {
  return function (name, ...rest) {
    if (method === 'resource') {
      const [uri, metadata, callback] = rest;
      return this.resource(name, uri, ...(Object.keys(metadata).length > 0 ? [metadata] : []), callback);
    }
    const [{ description, inputSchema, argsSchema, annotations }, callback] = rest;
    const schema = inputSchema ?? argsSchema;
    const given = [description, schema?.['~standard'] ? schema.shape : schema, annotations];
    return this[method](name, ...given.filter((each) => each !== undefined), callback);
  };
}

/** Sends the registrations of a real server, or of its prototype, through an older method that a test can spy on. */
export function withOldMethod<Server extends object>(server: Server, method: OldMethod): Server & OldMethods {
  const target: any = server;
  if (Object.prototype.hasOwnProperty.call(target, method)) return target;
  const register: Register = target[REGISTER[method]];
  let settings: unknown[] = [];
  target[method] = function (name: string, ...rest: unknown[]) {
    return register.call(this, name, ...settings, rest.pop());
  };
  target[REGISTER[method]] = function (name: string, ...rest: unknown[]) {
    settings = rest.slice(0, -1);
    return forwardTo(method).call(this, name, ...rest);
  };
  return target;
}

/** Gives a server from sinon's `createStubInstance` stubs of the older methods, which the new ones call. */
export function stubOldMethods<Server extends object>(
  server: Server,
  sinon: { stub(): unknown },
): Server & Record<OldMethod, any> {
  const target: any = server;
  for (const method of Object.keys(REGISTER) as OldMethod[]) {
    target[method] = sinon.stub();
    target[REGISTER[method]].callsFake(forwardTo(method));
  }
  return target;
}

/** Adds the groups of the new context to a flat `extra`. They follow later changes to its members. */
export function asContext<Extra extends object>(extra: Extra): Extra & ServerContext {
  const flat: any = extra;
  const mcpReq = (): object => ({
    id: flat.requestId,
    signal: flat.signal,
    _meta: flat._meta,
    send: flat.sendRequest,
    notify: flat.sendNotification,
  });
  const http = (): object => ({
    authInfo: flat.authInfo,
    req:
      flat.requestInfo &&
      new Request(flat.requestInfo.url ?? 'http://localhost', { headers: flat.requestInfo.headers }),
  });
  return Object.defineProperties(flat, { mcpReq: { get: mcpReq }, http: { get: http } });
}

/** A module in which only some classes are mocked. Registrations reach the mocks of the older methods that are named. */
export function mockClasses(actual: any, mockFunction: () => any, names: string[], older: OldMethod[] = []): any {
  const mocked = { ...actual };
  for (const name of names) {
    const { prototype } = (mocked[name] = mockFunction());
    for (let real = actual[name].prototype; real !== Object.prototype; real = Object.getPrototypeOf(real)) {
      for (const key of Object.getOwnPropertyNames(real)) {
        const isMethod = typeof Object.getOwnPropertyDescriptor(real, key)?.value === 'function';
        if (isMethod && key !== 'constructor') prototype[key] = mockFunction();
      }
    }
    for (const method of name === 'McpServer' ? older : []) {
      prototype[method] = mockFunction();
      prototype[REGISTER[method]] = forwardTo(method);
    }
  }
  return mocked;
}

/** Gives a mock of the stdio module a `serveStdio` that builds one server at once, and connects the mock's transport. */
export function withServeStdio(mocked: any): any {
  function serveStdio(create: (context: object) => any, options: { transport?: object; onerror?: any } = {}): object {
    let server: any;
    const serve = async (): Promise<void> => {
      server = create({ era: 'legacy' });
      if (server instanceof Promise) server = await server;
      await server.connect(options.transport ?? new mocked.StdioServerTransport());
    };
    serve().catch((error) => options.onerror?.(error));
    return { close: async () => server?.close() };
  }
  return { ...mocked, serveStdio };
}

/** In place of an automatic mock of the stdio module, whose `serveStdio` would build no server. */
export function mockStdio(mockFunction: () => any): any {
  const StdioServerTransport = mockFunction();
  for (const method of ['start', 'send', 'close']) StdioServerTransport.prototype[method] = mockFunction();
  return withServeStdio({ StdioServerTransport });
}
