// Writes the results into the docs, between two marks.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import type { Launch, Result } from './types.js';

const PAGE = join(import.meta.dirname, '../../docs/real-servers.md');
const BETWEEN_MARKS = /(?<=<!-- results -->)[^]*(?=<!-- end of results -->)/;

export function summarize(results: Result[]): string {
  const count = (wanted: Result['outcome']): number => results.filter(({ outcome }) => outcome === wanted).length;
  const outcomes = ['migrated', 'bridged', 'blocked', 'broken'] as const;
  return `Of ${results.length} servers: ${outcomes.map((each) => `${count(each)} ${each}`).join(', ')}.`;
}

export async function writeTable(results: Result[]): Promise<void> {
  const header = ['| package | driven over | calls | outcome | transforms, or blocking rules |', '|-|-|-|-|-|'];
  const section = ['', '', summarize(results), '', ...header, ...results.map(row), '', ''].join('\n');
  const text = readFileSync(PAGE, 'utf8').replace(BETWEEN_MARKS, () => section);
  writeFileSync(PAGE, await format(text, { ...(await resolveConfig(PAGE)), filepath: PAGE }));
}

function row({ server, outcome, details }: Result): string {
  const transports = server.launches.map(transportOf).join(', ');
  const names = outcome === 'broken' ? '' : details.map((name) => `\`${name}\``).join(', ');
  return `| \`${server.package}\` | ${transports} | ${server.script?.steps.length ?? 0} | ${outcome} | ${names} |`;
}

function transportOf({ route, legacyRoute }: Launch): string {
  if (legacyRoute) return 'HTTP+SSE';
  return route ? 'HTTP' : 'stdio';
}
