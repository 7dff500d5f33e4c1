// The projects that the speed benchmark migrates: SDK 1 servers in TypeScript, of a chosen size.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export type Files = Record<string, string>;

const SDK = '@modelcontextprotocol/sdk';
const TOOLS_PER_FILE = 5;

const SCAFFOLD: Files = {
  'package.json': json({
    name: 'generated-server',
    version: '1.0.0',
    type: 'module',
    dependencies: { [SDK]: '^1.25.0', zod: '^4.2.0' },
  }),
  'tsconfig.json': json({ compilerOptions: { module: 'NodeNext', strict: true, outDir: 'build' }, include: ['src'] }),
};

/** One file with a server and its tools. Every tenth tool asks the user before it acts. */
export function singleFile(tools: number): Files {
  const registrations = times(tools, (index) => tool(index, index % 10 === 9));
  return { ...SCAFFOLD, 'src/index.ts': entryPoint("import { z } from 'zod';", registrations.join('\n\n')) };
}

/** A large code base in which a few files register tools, and the tools call some of the rest. */
export function manyFiles(total: number, withTools: number): Files {
  const imports = times(withTools, (index) => `import { register${index} } from './tools/group${index}.js';`);
  const calls = times(withTools, (index) => `register${index}(server);`);
  return {
    ...SCAFFOLD,
    'src/index.ts': entryPoint(imports.join('\n'), calls.join('\n')),
    ...Object.fromEntries(times(withTools, (index) => [`src/tools/group${index}.ts`, toolGroup(index)])),
    ...Object.fromEntries(times(total - withTools - 1, (index) => [`src/${libraryPath(index)}.ts`, library(index)])),
  };
}

/** Writes the files into a new git repository. */
export function writeProject(folder: string, files: Files): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  execFileSync('git', ['init', '-q'], { cwd: folder });
  execFileSync('git', ['add', '-A'], { cwd: folder });
}

function entryPoint(imports: string, body: string): string {
  return `import { McpServer } from '${SDK}/server/mcp.js';
import { StdioServerTransport } from '${SDK}/server/stdio.js';
${imports}

const server = new McpServer({ name: 'generated', version: '1.0.0' });

${body}

await server.connect(new StdioServerTransport());
`;
}

function tool(index: number, asks: boolean, answer = 'query.repeat(limit ?? 1)'): string {
  const ask = `
    const reply = await server.server.elicitInput({
      message: \`Run \${query}?\`,
      requestedSchema: { type: 'object', properties: { sure: { type: 'boolean' } }, required: ['sure'] },
    });
    if (reply.action !== 'accept') return { content: [{ type: 'text', text: 'Cancelled.' }] };`;
  return `server.tool(
  'tool_${index}',
  'Looks up records of kind ${index}',
  { query: z.string().describe('What to look for'), limit: z.number().optional() },
  async ({ query, limit }, extra) => {${asks ? ask : ''}
    extra.signal.throwIfAborted();
    const text = ${answer};
    return { content: [{ type: 'text', text }] };
  },
);`;
}

function toolGroup(group: number): string {
  const used = group * 20 + 2;
  const tools = times(TOOLS_PER_FILE, (index) =>
    tool(group * TOOLS_PER_FILE + index, false, `summarise${used}([{ name: query, size: limit ?? 1 }])`),
  );
  return `import type { McpServer } from '${SDK}/server/mcp.js';
import { z } from 'zod';
import { summarise${used} } from '../${libraryPath(used)}.js';

export function register${group}(server: McpServer): void {
${tools.join('\n\n').replace(/^(?=.)/gm, '  ')}
}
`;
}

function libraryPath(index: number): string {
  return `lib/area${Math.floor(index / 50)}/module${index}`;
}

/** Modules import each other in chains of five. */
function library(index: number): string {
  const isFirst = index % 5 === 0;
  return `${isFirst ? "import { format } from 'node:util';" : `import { summarise${index - 1} } from './module${index - 1}.js';`}

export interface Record${index} {
  name: string;
  size: number;
}

export class Shelf${index} {
  private readonly records = new Map<string, Record${index}>();

  add(record: Record${index}): void {
    if (record.size < 0) throw new RangeError(\`\${record.name} has a negative size\`);
    this.records.set(record.name, record);
  }

  largest(count: number): Record${index}[] {
    return [...this.records.values()].sort((a, b) => b.size - a.size).slice(0, count);
  }
}

export function summarise${index}(records: Record${index}[]): string {
  const shelf = new Shelf${index}();
  for (const record of records) shelf.add(record);
  return ${isFirst ? "format('%j', shelf.largest(3))" : `summarise${index - 1}(shelf.largest(3))`};
}
`;
}

function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
