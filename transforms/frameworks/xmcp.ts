// xmcp generates the entry points. Version 1 serves both eras, with its compiler and the SDK as packages of their own.
import semver from 'semver';
import { VERSIONS } from '../../src/edit/dependencies.js';
import type { Report } from '../../src/edit/report.js';
import { filesMatching, wordsIn } from '../../src/model/package-code.js';
import { CLIENT, SERVER } from '../sdk-v2/symbols.js';
import { rangeOf } from '../sdk-v2/versions.js';
import { importedNames } from './code.js';
import type { Framework, Move, Use } from './framework.js';
import { addPeer, declaresItself, setVersion } from './manifest.js';
import { FRAMEWORK } from './rules.js';

const NAME = 'xmcp';
const VERSION = '1.1.3';

export const xmcp: Framework = {
  name: NAME,
  modules: /^xmcp(?:\/|$)/,
  ready: '1.0.0',
  transports: (use) =>
    (['stdio', 'http'] as const).filter((key) => new RegExp(`\\b${key}:(?!\\s*false)`).test(configOf(use))),
  move(use): Move | Report {
    const { model, home, imports } = use;
    if (!declaresItself(use, NAME)) return FRAMEWORK.at(imports[0], 'sharedVersion', NAME);
    const [word] = wordsIn(use, /elicit|sendRequest/);
    if (word) return FRAMEWORK.at(word, 'needsConnection', NAME, word.text);
    const removed = /\b(?:oauth|webpack)\b(?=\s*[:(])/.exec(configOf(use))?.[0];
    if (removed) return FRAMEWORK.at(imports[0], 'noCounterpart', NAME, `The option ${removed}`);
    const plugin = Object.keys(home.manifest.dependencies ?? {}).find((name) => name.startsWith('@xmcp-dev/'));
    if (plugin) return FRAMEWORK.at(imports[0], 'handedOver', plugin);

    const imported = (names: RegExp): boolean => importedNames(use).some(({ name }) => names.test(name));
    return {
      title: `Upgrade xmcp to ${VERSION}, which serves 2026 clients`,
      edit(draft): void {
        draft.opens = true;
        const isExact = semver.valid(rangeOf(model, home, NAME)) !== null;
        setVersion(use, draft, NAME, VERSION);
        addPeer(use, draft, '@xmcp-dev/compiler', isExact ? VERSION : `^${VERSION}`, 'devDependencies');
        addPeer(use, draft, SERVER, VERSIONS[SERVER]!);
        if (imported(/Client/)) addPeer(use, draft, CLIENT, VERSIONS[CLIENT]!);
        if (imported(/^jwt/) || filesMatching(use, /['"]jose['"]/).length > 0) addPeer(use, draft, 'jose', '^6.1.3');
      },
    };
  },
};

function configOf(use: Use): string {
  const { model, home } = use;
  const prefix = home.folder === '.' ? '' : `${home.folder}/`;
  const text =
    model.tree.text(`${prefix}xmcp.config.ts`) ?? model.tree.text(`${prefix}xmcp.config.json`) ?? 'http: true';
  return text.replaceAll('"', '');
}
