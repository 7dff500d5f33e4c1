// Only tests import this. It lets doubles that were written for SDK 1 stand in for the objects of SDK 2.
import type { ServerContext } from '@modelcontextprotocol/server';

type Register = (this: any, name: string, ...rest: any[]) => any;

/** A `register…` method that calls the double's older method, with the arguments which that one took. */
export function forwardTo(method: 'tool' | 'prompt' | 'resource'): Register {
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
