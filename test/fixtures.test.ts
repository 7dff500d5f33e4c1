// A case is a folder fixtures/<transform>/<case> with `input` and `output`, and perhaps `options.json` for plan().
// `output` holds the files that change, less the support modules, and `findings.txt`. UPDATE_FIXTURES=1 writes it.
import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SUPPORT_FOLDER } from '../src/analysis/sources.js';
import { CATALOG } from '../transforms/catalog.js';
import { FIXTURES, copyProject, migrate, readFiles, writeFiles } from './helpers/project.js';

const isBlocker = ({ severity }) => severity === 'blocker';

for (const transform of [...CATALOG.map(({ name }) => name), 'rules'].filter((name) =>
  existsSync(join(FIXTURES, name)),
)) {
  describe(transform, () => {
    test.each(readdirSync(join(FIXTURES, transform)))('%s', async (name) => {
      const folder = join(FIXTURES, transform, name);
      const optionsFile = join(folder, 'options.json');
      const options = existsSync(optionsFile) ? JSON.parse(readFileSync(optionsFile, 'utf8')) : {};
      const project = copyProject(join(folder, 'input'));

      const { files, findings } = await migrate(project, options);
      const actual = Object.fromEntries(
        files.filter(({ path }) => !path.includes(`${SUPPORT_FOLDER}/`)).map(({ path, after }) => [path, after]),
      );
      if (findings.length > 0)
        actual['findings.txt'] = findings
          .map(
            (each) =>
              `${each.severity} ${each.rule} ${each.file}:${each.line}\n  ${each.message}\n  Fix: ${each.fix}\n`,
          )
          .join('');
      if (process.env.UPDATE_FIXTURES) {
        rmSync(join(folder, 'output'), { recursive: true, force: true });
        writeFiles(join(folder, 'output'), actual);
      }
      expect(actual).toEqual(readFiles(join(folder, 'output')));
      const again = await migrate(project, options);
      expect(again.files, 'a second run').toEqual([]);
      if (!findings.some(isBlocker)) expect(again.findings.filter(isBlocker), 'a second run').toEqual([]);
    });
  });
}
