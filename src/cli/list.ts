import type { Command } from 'commander';
import { CATALOG } from '../../transforms/catalog.js';
import { colorsFor } from './terminal.js';

export function registerList(program: Command): void {
  program.command('list').description('show the transforms, in the order in which they run').action(list);
}

function list(): void {
  const colors = colorsFor(process.stdout);
  const width = Math.max(...CATALOG.map(({ name }) => name.length));
  for (const { name, summary, optIn } of CATALOG) {
    const hint = optIn ? colors.dim(` (off unless named: --add ${name})`) : '';
    process.stdout.write(`${colors.cyan(name.padEnd(width))}  ${summary}${hint}\n`);
  }
}
