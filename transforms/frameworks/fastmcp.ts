// fastmcp has no release on SDK 2, and opens its transports itself.
import type { Framework } from './framework.js';
import { FRAMEWORK } from './rules.js';

export const fastmcp: Framework = {
  name: 'fastmcp',
  modules: /^fastmcp$/,
  transports: () => ['stdio'],
  move: (use) => FRAMEWORK.at(use.imports[0], 'noRelease', 'fastmcp'),
};
