import type { Connection } from '../connect/client.js';
import { asArray, asObject, type JsonObject } from '../json.js';

export interface Handle {
  tool: string;
  argument: string;
}

const DEFAULT_HANDLE: Handle = { tool: 'create_handle', argument: 'handle' };

/**
 * Recognises the creation tool by what the migration added: a tool without arguments, and an argument
 * that other tools now require. The script does not name this tool, so when in doubt there is none.
 */
export function findHandle(
  tools: readonly JsonObject[],
  before: readonly JsonObject[] | undefined,
): Handle | undefined {
  if (!before) {
    const isOffered = tools.some((tool) => tool.name === DEFAULT_HANDLE.tool && requiredBy(tool).length === 0);
    return isOffered ? DEFAULT_HANDLE : undefined;
  }
  const original = new Map(before.map((tool) => [tool.name, tool]));
  const creators = tools.filter((tool) => !original.has(tool.name) && requiredBy(tool).length === 0);
  for (const tool of tools.filter(({ name }) => original.has(name))) {
    for (const argument of requiredBy(tool).filter((name) => !(name in argumentsOf(original.get(tool.name))))) {
      const { description } = asObject(argumentsOf(tool)[argument]);
      const creator = creators.find(
        ({ name, outputSchema }) =>
          argument in asObject(asObject(outputSchema).properties) ||
          String(name).endsWith(argument) ||
          String(description)
            .split(/[^\w-]+/)
            .includes(String(name)),
      );
      if (creator) return { tool: String(creator.name), argument };
    }
  }
  return undefined;
}

export async function createHandle(connection: Connection, { tool, argument }: Handle): Promise<string> {
  const { content, structuredContent } = await connection.callTool(tool, {});
  const value = asObject(structuredContent)[argument];
  const text = asArray(content)
    .map((block) => asObject(block).text)
    .join(' ');
  if (typeof value !== 'string') throw new Error(`${tool} gave no "${argument}" in its structured content: ${text}`);
  if (!text.includes(value)) throw new Error(`${tool} left the handle out of its text`);
  return value;
}

export function argumentsOf(tool: JsonObject | undefined): JsonObject {
  return asObject(asObject(tool?.inputSchema).properties);
}

function requiredBy(tool: JsonObject): string[] {
  return asArray(asObject(tool.inputSchema).required).map(String);
}
