import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { RULES } from '../src/plan/registry.js';
import { CATALOG } from '../transforms/catalog.js';
import { ROOT, readFiles } from './helpers/project.js';

const filesIn = (folder, ending) =>
  Object.entries(readFiles(join(ROOT, folder)))
    .filter(([path]) => path.endsWith(ending))
    .map(([path, text]) => ({ path: join(ROOT, folder, path), text }));
const readme = join(ROOT, 'README.md');
const pages = [...filesIn('docs', '.md'), { path: readme, text: readFileSync(readme, 'utf8') }];

test('the rules that have a section for `explain` to print are those that are declared', () => {
  const sections = pages.flatMap(({ text }) => [...text.matchAll(/^### `([a-z\d-]+)`$/gm)].map(([, rule]) => rule));
  expect(sections.sort()).toEqual([...RULES.keys()].sort());
});

test('each rule is shown by a fixture or a test', () => {
  const tests = readdirSync(join(ROOT, 'test'), { recursive: true }).filter((path) =>
    /^(?!.*node_modules).*\.test\.ts$/.test(path),
  );
  const texts = [
    ...filesIn('fixtures', 'findings.txt').map(({ text }) => text),
    ...tests.map((path) => readFileSync(join(ROOT, 'test', path), 'utf8')),
  ];
  const words = new Set(texts.flatMap((text) => text.match(/[a-z\d-]+/g)));
  expect([...RULES.keys()].filter((rule) => !words.has(rule))).toEqual([]);
});

test('each transform has a page', () => {
  expect(CATALOG.filter(({ name }) => !existsSync(join(ROOT, 'docs/transforms', `${name}.md`)))).toEqual([]);
});

test('links between pages lead to a file and a heading', () => {
  const anchorsOf = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(path), file) : path;
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});
