import type { Colors } from 'picocolors/types.js';
import type { Check, VerifyReport } from '../verify/types.js';
import { count, printable, printableLines } from './text.js';

const STATUS_COLORS = { pass: 'green', fail: 'red', note: 'yellow', skip: 'dim' } as const;

export function formatVerifyReport(report: VerifyReport, colors: Colors): string {
  const checks = report.checks.map((check) => formatCheck(check, colors)).join('\n');
  const stderr = report.stderr && ["The server's stderr:", ...printableLines(report.stderr)].join('\n  ');
  return `${[checks, stderr, conclusion(report, colors)].filter(Boolean).join('\n\n')}\n`;
}

export function describeCheck({ title, expected, actual }: Check): string {
  const detail = expected === undefined ? actual : `expected ${expected}, got ${actual}`;
  return detail === undefined ? title : `${title}: ${detail.replace(/\s*\n\s*/g, ' ')}`;
}

function formatCheck(check: Check, colors: Colors): string {
  const { status, transform } = check;
  const label = colors[STATUS_COLORS[status]](status === 'fail' ? 'FAIL' : status);
  return `${label}  ${printable(describeCheck(check))}${transform ? colors.dim(` [transform: ${transform}]`) : ''}`;
}

function conclusion({ outcome, checks, error = '' }: VerifyReport, colors: Colors): string {
  const withStatus = (status: Check['status']): number => checks.filter((check) => check.status === status).length;
  if (outcome === 'unreachable') return `${colors.red('error:')} The server cannot be reached: ${printable(error)}`;
  if (outcome === 'recorded') return 'After the migration, run the same command with --compare in place of --record.';
  if (outcome === 'failed')
    return colors.red(`${count(withStatus('fail'), 'check')} failed, ${withStatus('pass')} passed.`);
  return colors.green(`${count(withStatus('pass'), 'check')} passed.`);
}
