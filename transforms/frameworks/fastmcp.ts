// fastmcp has no release on SDK 2, and opens its transports itself. It takes the bridge.
import { calledName, isAccess, isAssignment, nameOf, outermost } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { wordsIn } from '../../src/model/package-code.js';
import { callsOf, literalAt } from './code.js';
import type { Framework, Use } from './framework.js';
import { type Start, bridgeStarts, startAt, transportsOf } from './own-transports.js';
import { FRAMEWORK } from './rules.js';

const NAME = 'fastmcp';

export const fastmcp: Framework = {
  name: NAME,
  modules: /^fastmcp$/,
  transports: (use) => transportsOf(startsOf(use)),
  move: (use) => FRAMEWORK.at(use.imports[0], 'noRelease', NAME),
  bridge(use, settings) {
    const starts = startsOf(use);
    const hasSse = starts.some(
      ({ node }) => literalAt((node as ts.CallExpression).arguments[0], 'transportType') === 'sse',
    );
    return bridgeStarts(use, settings, starts, { keepState: keepsState(use), sse: hasSse ? '/sse' : undefined });
  },
};

/** Without a type in the call, fastmcp takes it from the command line or the environment. */
function startsOf(use: Use): Start[] {
  return callsOf(use, 'start', 'FastMCP()').map((node) =>
    startAt(node, literalAt(node.arguments?.[0], 'transportType')),
  );
}

/** A tool is given its session's id, and as `session` the object that `authenticate` made for it. */
function keepsState(use: Use): boolean {
  return wordsIn(use, /sessionId|session/).some((word) => {
    const { text, parent } = word;
    if (text === 'sessionId') return true;
    if (ts.isBindingElement(parent)) return parent.propertyName === word;
    let chain = outermost(isAccess(parent) && parent.expression !== word ? parent : word);
    const whole = chain;
    while (isAccess(chain.parent) && chain.parent.expression === chain) chain = outermost(chain.parent);
    const { parent: user } = chain;
    if (chain === whole)
      return ts.isCallExpression(user) && /^(?:get|set|has|add|assign)$/.test(calledName(user) ?? '');
    if (ts.isCallExpression(user) && user.expression === chain)
      return /^(?:push|pop|shift|unshift|splice|set|add|delete|clear)$/.test(nameOf(chain) ?? '');
    const isCounted =
      (ts.isPostfixUnaryExpression(user) || ts.isPrefixUnaryExpression(user)) && /\+\+|--/.test(user.getText());
    return isCounted || ts.isDeleteExpression(user) || (isAssignment(user) && user.left === chain);
  });
}
