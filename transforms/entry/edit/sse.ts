// Writes the POST route that a server with only HTTP+SSE gains.
import { bindingOf } from '../../../src/analysis/syntax/scope.js';
import { enclosingStatement } from '../../../src/analysis/syntax/syntax.js';
import { code, copyOf } from '../../../src/edit/code.js';
import type { Draft } from '../../../src/edit/draft.js';
import { quoted } from '../../../src/edit/style.js';
import type { Model } from '../../../src/model/model.js';
import type { NewRoute } from '../decide/decision.js';
import { factoryFor } from './factory.js';
import { serveNode } from './serve.js';

export function addRoute(model: Model, draft: Draft, decision: NewRoute, isShared: boolean): void {
  const { mount, stream, rival } = decision;
  const at = enclosingStatement((rival ?? mount).call);
  const [place, write] = [{ model, draft, at }, code(at)];
  const parameters = ['req', 'res'].map((fallback, index) => {
    const own = stream.parameters[index];
    const name = own && bindingOf(own.name)?.references.length ? own.name.getText() : fallback;
    return { name, declaration: own?.type ? `${name}: ${own.type.getText()}` : name };
  });
  const { before = '', text } = factoryFor(place, decision, isShared);
  const request = mount.framework.nodeArguments!(parameters[0]!.name, parameters[1]!.name);
  const handler = write`
    async (${parameters.map(({ declaration }) => declaration).join(', ')}) => {
      ${before}
      await ${serveNode(place, decision, request, text)};
    }
  `;
  const middleware = decision.middleware.map((each) => copyOf(each));
  // This comes before the middleware, which would otherwise run twice for a 2025 message.
  if (rival)
    middleware.unshift(
      `(req, _res, next) => (${draft.support(at, 'modern', 'isModernRequest')}(req) ? next() : next(${quoted(at, 'route')}))`,
    );
  const route = write`${mount.framework.postRoute!(mount.app!.getText(), quoted(at, decision.path), middleware, handler)};`;
  if (rival) draft.addBefore(at, `${route}\n`);
  else draft.addAfter(at, `\n${route}`);
  draft.notes.push(`2026 clients connect at ${decision.path}. The SSE routes stay for 2025 clients.`);
}
