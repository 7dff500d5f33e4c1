import { connect, type Connection, type Persona } from '../connect/client.js';
import type { Target } from '../connect/target.js';
import type { Offer } from '../files/recording.js';
import { asObject, type JsonObject } from '../json.js';
import { ErrorCode, LISTS } from '../protocol.js';
import type { Era } from '../types.js';
import { argumentsOf, createHandle, type Handle } from './handle.js';

/** One client of the script. Like a model, it asks for a handle when it first needs one, and keeps it. */
export class Conversation {
  readonly connection: Connection;
  readonly offer: Offer;
  #handleValue: Promise<string> | undefined;

  private constructor(connection: Connection, offer: Offer) {
    this.connection = connection;
    this.offer = offer;
  }

  static async open(target: Target, era: Era, persona: Persona): Promise<Conversation> {
    const connection = await connect(target, era, persona);
    try {
      return new Conversation(connection, await readOffer(connection));
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async callTool(name: string, args: JsonObject, handle: Handle | undefined): Promise<JsonObject> {
    if (!handle || handle.argument in args || !(handle.argument in argumentsOf(await this.#findTool(name)))) {
      return this.connection.callTool(name, args);
    }
    this.#handleValue ??= createHandle(this.connection, handle);
    return this.connection.callTool(name, { ...args, [handle.argument]: await this.#handleValue });
  }

  async #findTool(name: string): Promise<JsonObject | undefined> {
    const isIt = (tool: JsonObject): boolean => tool.name === name;
    // An earlier step may have made the server add it.
    return this.offer.tools.find(isIt) ?? (await this.connection.list(LISTS[0])).find(isIt);
  }
}

async function readOffer(connection: Connection): Promise<Offer> {
  const { serverName, instructions, capabilities } = connection;
  const offer: Offer = {
    serverName,
    instructions,
    capabilities,
    tools: [],
    prompts: [],
    resources: [],
    resourceTemplates: [],
  };
  for (const list of LISTS.filter(({ capability }) => capabilities[capability])) {
    offer[list.field] = await connection.list(list).catch((error: unknown) => {
      if (isMethodNotFound(error)) return [];
      throw error;
    });
  }
  return offer;
}

/** Over HTTP a 2026 server says so with status 404, and the client leaves the body unparsed. */
function isMethodNotFound(error: unknown): boolean {
  const { code, data } = asObject(error);
  const { status, text } = asObject(data);
  return code === ErrorCode.methodNotFound || (status === 404 && String(text).includes(`${ErrorCode.methodNotFound}`));
}
