import { Option, type Command } from 'commander';
import { formatVerifyReport } from '../report/verify.js';
import type { Era } from '../verify/types.js';
import { interruptible } from './interrupt.js';
import { addOne } from './plan-flags.js';
import { type ServerFlags, addServerFlags, serverOptions } from './server-flags.js';
import { colorsFor } from './terminal.js';

interface VerifyFlags extends ServerFlags {
  url?: string[];
  record?: string;
  compare?: string;
  legacy: 'serve' | 'reject';
  era?: Era;
  format: 'text' | 'json';
}

const EXAMPLES = `
Examples:
  mcp-stateless verify --record before.json -- node build/index.js
  mcp-stateless verify --compare before.json -- node build/index.js
  mcp-stateless verify --url http://localhost:3000/mcp --header "Authorization: Bearer $TOKEN"

Exit codes: 0 all holds, 1 something differs or fails, 2 the server cannot be reached or the input is bad.`;

export function addVerifyCommand(program: Command): void {
  const command = program
    .command('verify')
    .description('check a server with the official clients, and compare it with how it was before')
    .usage('[options] (-- <command...> | --url <url>)')
    .argument('[command...]', 'starts a stdio server')
    .option('--url <url>', 'a running HTTP server; repeat it for replicas', addOne);
  addServerFlags(command)
    .option('--record <file>', 'save what the legacy server offers')
    .option('--compare <file>', 'show each difference from a recording')
    .addOption(
      new Option('--legacy <mode>', 'what 2025 clients should get').choices(['serve', 'reject']).default('serve'),
    )
    .addOption(new Option('--era <era>', 'check one era only').choices(['2025', '2026']))
    .addOption(new Option('--format <format>', 'the form of the report').choices(['text', 'json']).default('text'))
    .addHelpText('after', EXAMPLES)
    .action(runVerify);
}

async function runVerify(command: string[], flags: VerifyFlags): Promise<void> {
  const { url: urls, record, compare, legacy, era, format } = flags;
  const options = { ...serverOptions(flags), command, urls, record, compare, legacy, era };
  // Loading two SDKs would slow down every other command.
  const { verify } = await import('../verify/index.js');
  await interruptible(async (signal) => {
    const report = await verify({ ...options, signal });
    signal.throwIfAborted();
    process.exitCode = report.exitCode;
    if (format === 'json') {
      process.stdout.write(`${JSON.stringify(report, null, 2)}\n`);
    } else {
      const stream = report.outcome === 'unreachable' ? process.stderr : process.stdout;
      stream.write(formatVerifyReport(report, colorsFor(stream)));
    }
  });
}
