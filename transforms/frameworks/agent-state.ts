// What an McpAgent keeps in its Durable Object from one request of a session to the next.
import { findAll, isAccess, isFunction, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { effectsOf } from '../../src/model/effects.js';
import { wordsIn } from '../../src/model/package-code.js';
import { NEEDS_CONNECTION } from './code.js';
import type { Use } from './framework.js';

const REGISTERS = /^(?:tool|prompt|resource|register(?:Tool|Prompt|Resource)|setRequestHandler)$/;

/** The first piece of code that relies on the session's object. */
export function durableState(use: Use, agents: ts.ClassLikeDeclaration[]): ts.Node | undefined {
  const [word] = wordsIn(use, new RegExp(`${NEEDS_CONNECTION.source}|sessionId`));
  return word ?? agents.map(ownState).find(Boolean) ?? closureState(use);
}

/** Any member but the server, the bindings, the user and the class's own methods. */
function ownState(agent: ts.ClassLikeDeclaration): ts.Node | undefined {
  const methods = agent.members.filter(ts.isMethodDeclaration).map(nameOf);
  const isStateless = (node: ts.Node): boolean =>
    isAccess(node) && ['server', 'env', 'props', ...methods].includes(nameOf(node));
  return findAll(agent, ({ kind }) => kind === ts.SyntaxKind.ThisKeyword)
    .map(({ parent }) => parent)
    .find((node) => !isStateless(node));
}

/** A handler changes a variable of the code that set its server up. */
function closureState({ model, home }: Use): ts.Node | undefined {
  const handlers = model
    .callsNamed(REGISTERS)
    .filter((call) => model.tree.packageOf(call.getSourceFile().fileName).folder === home.folder)
    .flatMap((call) => model.flow.functions(call.arguments?.at(-1) ?? call));
  for (const handler of handlers) {
    const kept = effectsOf(model)
      .summaryOf(handler)
      .writes.find(({ place }) => place && !ts.isParameter(place) && ts.findAncestor(place, isFunction) !== undefined);
    if (kept) return kept.target;
  }
  return undefined;
}
