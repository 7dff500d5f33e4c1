import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export interface Usage {
  /** User and system time of the process, its threads and its children. */
  cpuSeconds: number;
  peakMegabytes: number;
  stdout: string;
}

/** Runs Node with these arguments as a process of its own. The shell's `times` counts its children too. */
export function measure(args: string[], cwd: string): Usage {
  const node = [process.execPath, '--require', join(import.meta.dirname, 'report-memory.cjs'), ...args];
  const { status, output } = spawnSync('bash', ['-c', '"$@" && times >&4', 'bash', ...node], {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C' },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
    maxBuffer: 2 ** 28,
  });
  const [, stdout, stderr, kilobytes, times] = output.map(String);
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed:\n${stderr}`);
  const children = [...times!.split('\n')[1]!.matchAll(/(\d+)m([\d.]+)s/g)];
  return {
    cpuSeconds: children.reduce((sum, [, minutes, seconds]) => sum + Number(minutes) * 60 + Number(seconds), 0),
    peakMegabytes: Number(kilobytes) / 1024,
    stdout: stdout!,
  };
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}
