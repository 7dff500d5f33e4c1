import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { plan } from '../../dist/index.js';
import { makeProject } from '../helpers/project.js';
import { ERAS, connect, stdio } from '../helpers/servers.js';
import { migrated } from './installed.js';

const DEPENDENCIES = { xmcp: '^0.6.13', zod: '^4.2.0' };
const FILES = {
  'tsconfig.json': JSON.stringify({
    compilerOptions: { module: 'ESNext', moduleResolution: 'bundler', skipLibCheck: true },
  }),
  'xmcp.config.ts': `import { type XmcpConfig } from 'xmcp';

const config: XmcpConfig = { stdio: true, paths: { prompts: false, resources: false }, typescript: { skipTypeCheck: true } };
export default config;
`,
  'src/tools/greet.ts': `import { type InferSchema, type ToolExtraArguments } from 'xmcp';
import { z } from 'zod';

export const schema = { name: z.string() };
export const metadata = { name: 'greet', description: 'Greets' };
export default async ({ name }: InferSchema<typeof schema>, extra: ToolExtraArguments) => \`Hello \${name}, from \${extra.clientInfo?.name}\`;
`,
};

test('the upgraded project builds with its own compiler, and serves both eras', async () => {
  const { project, rules } = await migrated(DEPENDENCIES, FILES, {
    manifest: { type: undefined, name: 'greeter', version: '1.0.0' },
  });
  expect(rules).toEqual([]);
  const env = { PATH: process.env.PATH, HOME: project, CI: 'true', XMCP_TELEMETRY_DISABLED: 'true' };
  execFileSync(process.execPath, ['node_modules/xmcp/dist/cli.js', 'build'], { cwd: project, env });
  for (const era of ERAS)
    expect(await (await connect(era, stdio(project, 'dist/stdio.js'))).call('greet', { name: 'Ada' })).toBe(
      'Hello Ada, from tester',
    );
});

test('a tool that asks blocks the upgrade, since there is no place for a bridge', async () => {
  const asking = FILES['src/tools/greet.ts'].replace('extra.clientInfo?.name', 'await extra.elicit({})');
  const cwd = makeProject({
    'package.json': JSON.stringify({ dependencies: DEPENDENCIES }),
    ...FILES,
    'src/tools/greet.ts': asking,
  });
  const { findings, files, serves } = await plan({ cwd });
  expect(
    findings
      .filter(({ severity }) => severity === 'blocker')
      .map(({ rule }) => rule)
      .sort(),
  ).toEqual(['framework-entry', 'sdk-framework']);
  expect([files, serves]).toEqual([[], ['2025-11-25']]);
});
