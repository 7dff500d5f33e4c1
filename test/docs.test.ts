import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CATALOG } from '../transforms/catalog.js';
import { ROOT, readFiles } from './helpers/project.js';

const filesIn = (folder, ending) =>
  Object.entries(readFiles(join(ROOT, folder)))
    .filter(([path]) => path.endsWith(ending))
    .map(([path, text]) => ({ path: join(ROOT, folder, path), text }));
const readme = join(ROOT, 'README.md');
const pages = [...filesIn('docs', '.md'), { path: readme, text: readFileSync(readme, 'utf8') }];

test('each rule has a section for `explain` to print', () => {
  const sources = [...filesIn('transforms', '.ts'), ...filesIn('src/plan', '.ts')];
  const rules = sources.flatMap(({ text }) => [...text.matchAll(/\brule: '([a-z\d-]+)'/g)].map(([, rule]) => rule));
  expect(rules.length).toBeGreaterThan(40);
  expect([...new Set(rules)].filter((rule) => !pages.some(({ text }) => text.includes(`### \`${rule}\``)))).toEqual([]);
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
