import { readFileSync, readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Command } from 'commander';
import { closest, distance } from 'fastest-levenshtein';
import type { RuleFacts } from '../edit/rule.js';
import { assetPath } from '../workspace/assets.js';
import { InputError } from '../workspace/input-error.js';
import { colorsFor } from './terminal.js';

interface Page {
  file: string;
  text: string;
}

const MAX_TYPOS = 3;

// A fenced block is matched too, so that a `# comment` inside one is not taken for a heading.
const FENCE_OR_HEADING = /^(`{3,})[^]*?^\1|^#{1,3} .*/gm;

export function registerExplain(program: Command): void {
  program
    .command('explain')
    .description('print the documentation of a transform or a rule')
    .argument('<name>', "a transform, a change's id, or the rule of a finding")
    .action(explain);
}

async function explain(nameOrId: string): Promise<void> {
  const [name = ''] = nameOrId.replace(/^change\//, '').split(':');
  const pages = readPages();
  const transforms = pages.filter(({ file }) => dirname(file) === 'transforms');
  const topics = new Map(transforms.map(({ file, text }) => [basename(file, '.md'), text]));
  if (!topics.has(name)) for (const [id, text] of await ruleTopics(pages)) topics.set(id, text);
  const text = topics.get(name);
  if (text === undefined) {
    const nearest = closest(name, [...topics.keys()]);
    const isNear = nearest !== undefined && distance(name, nearest) <= MAX_TYPOS;
    const hint = isNear ? `Did you mean "${nearest}"?` : '`list` names the transforms, and each finding its rule.';
    throw new InputError(`unknown transform or rule "${name}". ${hint}`);
  }
  const { bold, dim } = colorsFor(process.stdout);
  const painted = text.replace(FENCE_OR_HEADING, (match, fence) =>
    fence ? match.replace(/^```.*/gm, dim) : bold(match),
  );
  process.stdout.write(`${painted.trim()}\n`);
}

function readPages(): Page[] {
  return readdirSync(assetPath('docs'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.md'))
    .map((file) => ({ file, text: readFileSync(assetPath('docs', file), 'utf8') }));
}

/** Each declared rule with its section. The registry comes with the parser, so it is loaded only for a rule. */
async function ruleTopics(pages: Page[]): Promise<[string, string][]> {
  const { RULES } = await import('../plan/registry.js');
  const sections = new Map(pages.flatMap(({ text }) => ruleSections(text)));
  return [...RULES.values()].map((rule) => [
    rule.id,
    `${sections.get(rule.id)?.trim() ?? rule.summary}\n\n${weightOf(rule)}`,
  ]);
}

function weightOf({ severity, rewriteOnly, needsOneProcess }: RuleFacts): string {
  if (severity === 'blocker' && rewriteOnly)
    return 'The package is bridged for this, with a warning. It is a blocker under --stateless, or with no entry point to bridge.';
  return `This is a ${severity}${needsOneProcess ? ', and a blocker under --stateless' : ''}.`;
}

function ruleSections(page: string): [string, string][] {
  const headings = [...page.matchAll(FENCE_OR_HEADING)].filter(([, fence]) => !fence);
  return headings.flatMap((heading, index): [string, string][] => {
    const rule = /^### `([a-z][a-z\d-]*)`\s*$/.exec(heading[0])?.[1];
    return rule === undefined ? [] : [[rule, page.slice(heading.index, headings[index + 1]?.index)]];
  });
}
