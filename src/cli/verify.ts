import { constants } from 'node:os';
import { Option, type Command } from 'commander';
import { formatVerifyReport } from '../report/verify.js';
import type { Era } from '../verify/types.js';
import { InputError } from '../workspace/input-error.js';
import { colorsFor } from './terminal.js';

interface VerifyFlags {
  url?: string[];
  legacyUrl?: string;
  header?: string[];
  record?: string;
  compare?: string;
  script?: string;
  legacy: 'serve' | 'reject';
  era?: Era;
  timeout?: string;
  format: 'text' | 'json';
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const EXAMPLES = `
Examples:
  mcp-stateless verify --record before.json -- node build/index.js
  mcp-stateless verify --compare before.json -- node build/index.js
  mcp-stateless verify --url http://localhost:3000/mcp --header "Authorization: Bearer $TOKEN"

Exit codes: 0 all holds, 1 something differs or fails, 2 the server cannot be reached or the input is bad.`;

export function addVerifyCommand(program: Command): void {
  program
    .command('verify')
    .description('check a server with the official clients, and compare it with how it was before')
    .usage('[options] (-- <command...> | --url <url>)')
    .argument('[command...]', 'starts a stdio server')
    .option('--url <url>', 'a running HTTP server; repeat it for replicas', collect)
    .option('--legacy-url <url>', 'where 2025 clients connect, if that is another route')
    .option('--header <"Name: value">', 'sent with each request; can be repeated', collect)
    .option('--record <file>', 'save what the legacy server offers')
    .option('--compare <file>', 'show each difference from a recording')
    .option('--script <file>', 'calls to record or compare; no other tool is called')
    .addOption(
      new Option('--legacy <mode>', 'what 2025 clients should get').choices(['serve', 'reject']).default('serve'),
    )
    .addOption(new Option('--era <era>', 'check one era only').choices(['2025', '2026']))
    .option('--timeout <seconds>', 'the longest wait for one answer (default: 15)')
    .addOption(new Option('--format <format>', 'the form of the report').choices(['text', 'json']).default('text'))
    .addHelpText('after', EXAMPLES)
    .action(runVerify);
}

async function runVerify(command: string[], { url, header, timeout, format, ...flags }: VerifyFlags): Promise<void> {
  const headers = Object.fromEntries((header ?? []).map(parseHeader));
  const timeoutMs = timeout === undefined ? undefined : Number(timeout) * 1000;
  // Loading two SDKs would slow down every other command.
  const { verify } = await import('../verify/index.js');

  // The servers run in process groups of their own, which a terminal's Ctrl-C does not reach.
  const interruption = new AbortController();
  const interrupt = (signal: (typeof SIGNALS)[number]): void => {
    process.exitCode = 128 + constants.signals[signal];
    interruption.abort();
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    const report = await verify({ ...flags, command, urls: url, headers, timeoutMs, signal: interruption.signal });
    interruption.signal.throwIfAborted();
    process.exitCode = report.exitCode;
    if (format === 'json') {
      process.stdout.write(`${JSON.stringify(report, null, 2)}\n`);
    } else {
      const stream = report.outcome === 'unreachable' ? process.stderr : process.stdout;
      stream.write(formatVerifyReport(report, colorsFor(stream)));
    }
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
    process.stderr.write('Interrupted.\n');
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function parseHeader(header: string): [string, string] {
  const colon = header.indexOf(':');
  // The text is not repeated, as it may be a bare token.
  if (colon < 1) throw new InputError('--header takes "Name: value"');
  return [header.slice(0, colon).trim(), header.slice(colon + 1).trim()];
}
