import type { Colors } from 'picocolors/types.js';
import type { Check, VerifyReport } from '../verify/types.js';
import { count, printable, printableLines } from './text.js';

const STATUS_COLORS = { pass: 'green', fail: 'red', note: 'yellow', skip: 'dim' } as const;

export function formatVerifyReport(report: VerifyReport, colors: Colors): string {
  const checks = report.checks.map((check) => formatCheck(check, colors)).join('\n');
  const stderr = report.stderr && ["The server's stderr:", ...printableLines(report.stderr)].join('\n  ');
  return `${[checks, stderr, conclusion(report, colors)].filter(Boolean).join('\n\n')}\n`;
}

function formatCheck({ status, title, expected, actual, transform }: Check, colors: Colors): string {
  const label = colors[STATUS_COLORS[status]](status === 'fail' ? 'FAIL' : status);
  const detail = expected === undefined ? actual : `expected ${expected}, got ${actual}`;
  const line = printable(detail === undefined ? title : `${title}: ${detail.replace(/\s*\n\s*/g, ' ')}`);
  return `${label}  ${line}${transform ? colors.dim(` [transform: ${transform}]`) : ''}`;
}

function conclusion({ outcome, checks, error = '' }: VerifyReport, colors: Colors): string {
  const withStatus = (status: Check['status']): number => checks.filter((check) => check.status === status).length;
  if (outcome === 'unreachable') return `${colors.red('error:')} The server cannot be reached: ${printable(error)}`;
  if (outcome === 'recorded') return 'After the migration, run the same command with --compare in place of --record.';
  if (outcome === 'failed')
    return colors.red(`${count(withStatus('fail'), 'check')} failed, ${withStatus('pass')} passed.`);
  return colors.green(`${count(withStatus('pass'), 'check')} passed.`);
}
