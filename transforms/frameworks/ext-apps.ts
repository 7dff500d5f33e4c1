// ext-apps 2 has the API of version 1 on SDK 2. It needs zod 4, and its views need the client package.
import { VERSIONS } from '../../src/edit/dependencies.js';
import type { Report } from '../../src/edit/report.js';
import { filesMatching } from '../../src/model/package-code.js';
import { CLIENT } from '../sdk-v2/symbols.js';
import { zodOf } from '../sdk-v2/versions.js';
import { importedNames } from './code.js';
import type { Framework, Move } from './framework.js';
import { addPeer, declaresItself, heldToZod3, installZod4, setVersion } from './manifest.js';
import { FRAMEWORK } from './rules.js';

const NAME = '@modelcontextprotocol/ext-apps';
const VERSION = '2.2.0';

export const extApps: Framework = {
  name: NAME,
  modules: /^@modelcontextprotocol\/ext-apps(?:\/|$)/,
  ready: '2.0.0',
  move(use): Move | Report {
    const [first] = use.imports;
    if (!declaresItself(use, NAME)) return FRAMEWORK.at(first, 'sharedVersion', NAME);
    const gone = importedNames(use).find(({ name }) => name === 'ProtocolWithEvents');
    if (gone) return FRAMEWORK.at(gone.node, 'noCounterpart', NAME, gone.name);
    const holder = zodOf(use.model, use.home).major === 3 && heldToZod3(use);
    if (holder) return FRAMEWORK.at(first, 'heldToZod3', NAME, holder);
    return {
      title: `Upgrade ext-apps to ${VERSION}, which is on SDK 2`,
      edit(draft): void {
        setVersion(use, draft, NAME, VERSION);
        installZod4(use, draft);
        if (filesMatching(use, /ext-apps(?:\/(?:react|app-bridge))?['"]/).length === 0) return;
        addPeer(use, draft, CLIENT, VERSIONS[CLIENT]!);
        addPeer(use, draft, '@modelcontextprotocol/core', VERSIONS['@modelcontextprotocol/core']!);
      },
    };
  },
};
