// A 2026 client repeats a call whose stream broke, so a tool with side effects may run twice.
import { installed } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import { servingOf } from '../../src/model/servers/serving.js';
import { sideEffectOf } from '../../src/model/servers/side-effects.js';
import { type Tool, toolsOf } from '../../src/model/servers/tools.js';

const NO_KEY = defineRule({
  id: 'no-idempotency-key',
  severity: 'warning',
  summary: 'A tool has side effects, and a 2026 client whose stream breaks calls it again.',
  page: 'basic/transports/streamable-http',
  reasons: {
    repeats: (tool: string) => ({
      message: `${tool} has side effects, and a 2026 client whose stream breaks calls it again.`,
      fix: 'Run with --add idempotency, or take a key of your own. If a repeat does no harm, set idempotentHint.',
    }),
  },
});

export function noIdempotencyKey(model: Model): Report[] {
  const hasLayer = model.mentions(/\benableIdempotency\b/);
  const exposed = servingOf(model).onHttp.filter(
    (server) => !hasLayer || !installed(model, server, /^enableIdempotency$/),
  );
  if (exposed.length === 0) return [];
  return toolsOf(model)
    .filter(
      (tool) => tool.servers.some((server) => exposed.includes(server)) && sideEffectOf(model, tool) === 'evident',
    )
    .map(reportTool);
}

export function reportTool({ name, at }: Pick<Tool, 'name' | 'at'>): Report {
  return NO_KEY.at(at, 'repeats', name === undefined ? 'A tool here' : `The tool ${name}`);
}
