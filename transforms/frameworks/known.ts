// Every framework that the tool knows.
import type { Model } from '../../src/model/model.js';
import { agents } from './agents.js';
import { extApps } from './ext-apps.js';
import { fastmcp } from './fastmcp.js';
import { type Framework, type Use, usesOf } from './framework.js';
import { hono } from './hono.js';
import { mcpFramework } from './mcp-framework.js';
import { mcpHandler, vercelAdapter } from './mcp-handler.js';
import { nest } from './nest.js';
import { FRAMEWORK } from './rules.js';
import { xmcp } from './xmcp.js';

/** One that is only recognised: its server is reported, and stays as it is. */
function unsupported(name: string, modules: RegExp): Framework {
  return { name, modules, transports: () => [], move: (use) => FRAMEWORK.at(use.imports[0], 'noRelease', name) };
}

export const FRAMEWORKS: Framework[] = [
  agents,
  extApps,
  fastmcp,
  hono,
  mcpFramework,
  mcpHandler,
  nest,
  vercelAdapter,
  xmcp,
  unsupported('litemcp', /^litemcp$/),
  unsupported('mcp-use', /^mcp-use\/server$/),
];

export function frameworksOf(model: Model): Use[] {
  return model.memo(frameworksOf, () => FRAMEWORKS.flatMap((framework) => usesOf(model, framework)));
}
