import { expect, test } from 'vitest';
import { compile } from '../helpers/project.js';
import { ERAS, connect, startHttp } from '../helpers/servers.js';
import { migrated, obstacles, tsconfig } from './installed.js';

const DEPENDENCIES = {
  '@modelcontextprotocol/sdk': '^1.30.0',
  '@nestjs/common': '^11.0.0',
  '@nestjs/core': '^11.0.0',
  '@nestjs/platform-express': '^11.0.0',
  '@rekog/mcp-nest': '^1.9.0',
  zod: '^4.3.5',
};

const files = (options, start = '') => ({
  'tsconfig.json': tsconfig({ experimentalDecorators: true, emitDecoratorMetadata: true }),
  'src/main.ts': `import { NestFactory } from '@nestjs/core';
import { AppModule } from './app.module';

async function bootstrap() {
  const app = await NestFactory.create(AppModule, { logger: false });${start}
  await app.listen(Number(process.env.PORT), '127.0.0.1');
}
void bootstrap();
`,
  'src/app.module.ts': `import { Module } from '@nestjs/common';
import { McpModule, McpTransportType } from '@rekog/mcp-nest';
import { Hive, HoneyTool } from './honey.tool';

@Module({
  imports: [McpModule.forRoot({ name: 'apiary', version: '1.0.0', ${options} })],
  providers: [Hive, HoneyTool],
})
export class AppModule {}
`,
  'src/honey.tool.ts': `import { Injectable } from '@nestjs/common';
import { type Context, Tool } from '@rekog/mcp-nest';
import { z } from 'zod';

@Injectable()
export class Hive {
  jars = 3;
}

@Injectable()
export class HoneyTool {
  constructor(private readonly hive: Hive) {}

  @Tool({ name: 'take', description: 'Takes honey', parameters: z.object({ jars: z.number() }) })
  async take({ jars }: { jars: number }, context: Context, request: { headers: Record<string, string> }) {
    if (jars > this.hive.jars) throw new Error('Not that many');
    await context.reportProgress({ progress: 1 });
    return { content: [{ type: 'text', text: \`\${jars} for \${request.headers['x-name']}\` }] };
  }
}
`,
});

const STREAMABLE = 'transport: McpTransportType.STREAMABLE_HTTP';

test.each([
  ['on Streamable HTTP is upgraded', STREAMABLE, '^2.0.9', []],
  [
    'with HTTP+SSE too is bridged',
    'transport: [McpTransportType.SSE, McpTransportType.STREAMABLE_HTTP]',
    '^1.9.0',
    ['bridged-entry'],
  ],
])('a server %s', async (_outcome, options, range, warnings) => {
  const { project, rules, dependencies } = await migrated(DEPENDENCIES, files(options), {
    manifest: { type: undefined },
  });
  expect([dependencies['@rekog/mcp-nest'], rules]).toEqual([range, warnings]);
  compile(project);
  const server = await startHttp(project, 'build/main.js');
  for (const era of ERAS) {
    const party = await connect(era, server, { headers: { 'x-name': 'Pooh' } });
    expect(await party.call('take', { jars: 2 })).toBe('2 for Pooh');
    expect(await party.result('take', { jars: 9 })).toMatchObject({
      isError: true,
      content: [{ text: 'Not that many' }],
    });
  }
});

test.each([
  ['useGlobalGuards', files(STREAMABLE, '\n  app.useGlobalGuards(guard);')],
  ['The option guards', files(`${STREAMABLE}, guards: [Guard]`)],
])('%s keeps it on version 1, where the guard runs', async (words, project) => {
  expect(await obstacles(DEPENDENCIES, project)).toEqual([expect.stringContaining(words)]);
});
