import { join } from 'node:path';
import type { Outcome } from '../../transforms/transform.js';
import { difference } from '../edit/apply-drafts.js';
import { Draft } from '../edit/draft.js';
import type { Model } from '../model/model.js';
import { supportModuleOf } from '../analysis/sources.js';
import { InputError } from '../workspace/input-error.js';
import type { CustomTransform } from './types.js';

/** One change for each file that a team's own transform rewrites. */
export async function customOutcome(transform: CustomTransform, { tree, sources }: Model): Promise<Outcome> {
  const drafts: Draft[] = [];
  for (const path of tree.workspace.sources) {
    const text = tree.text(path);
    if (text === undefined || supportModuleOf(path) || !sources.file(tree, path)) continue;
    const bom = text.startsWith('\uFEFF') ? '\uFEFF' : '';
    const rewritten = await transform.rewrite({
      path: join(tree.workspace.root, path),
      source: text.slice(bom.length),
    });
    if (rewritten === undefined || bom + rewritten === text) continue;
    const parsed = sources.parse(path, bom + rewritten);
    if ('problem' in parsed) throw new InputError(`${transform.name} turns ${path} into a file that ${parsed.problem}`);
    const draft = new Draft(`${transform.name}:${path}`, `Apply ${transform.name} to ${path}`);
    draft.edit(path, difference(text, bom + rewritten));
    drafts.push(draft);
  }
  return { drafts, reports: [] };
}
