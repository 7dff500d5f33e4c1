// The parts of URL elicitation that are not asks: its error and its completion notice.
import type { Draft } from '../../src/edit/draft.js';
import { methodsSentBy } from '../../src/model/asks/asks.js';
import type { Model } from '../../src/model/model.js';
import { LOW_LEVEL_SERVER, isSdk, isSdkMethod, supportCallee } from '../../src/model/sdk.js';
import { type Invocation, calledName, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export function urlErrors(model: Model): Invocation[] {
  if (!model.mentions(/UrlElicitationRequired|-32042/)) return [];
  return model
    .callsNamed(/./)
    .filter((call) => ts.isNewExpression(call) && isUrlError(model, call) && !supportCallee(model.flow, call.parent));
}

function isUrlError({ flow }: Model, { expression, arguments: args }: ts.NewExpression): boolean {
  const hasCode = /UrlElicitationRequired$|^-32042$/.test(args?.[0]?.getText() ?? '');
  if (hasCode) return isSdk(flow, expression, /^ProtocolError$/);
  return isSdk(flow, expression.parent, /^UrlElicitationRequiredError\(\)$/);
}

export function completionNotices(model: Model): ts.CallExpression[] {
  const calls = model
    .callsNamed(/^(?:createElicitationCompletionNotifier|notification|notify)$/)
    .filter(ts.isCallExpression);
  return calls.filter((call) =>
    calledName(call) === 'createElicitationCompletionNotifier'
      ? isSdkMethod(model.flow, call, LOW_LEVEL_SERVER, /./) || model.flow.values(call.expression).length === 0
      : methodsSentBy(model, call).includes('notifications/elicitation/complete') &&
        !supportCallee(model.flow, call.parent.parent),
  );
}

export function rewriteUrlUse(draft: Draft, call: Invocation): void {
  if (ts.isNewExpression(call)) return draft.wrap(call, `${draft.support(call, 'url-mode', 'urlRequired')}(`, ')');
  if (calledName(call) === 'createElicitationCompletionNotifier') {
    return draft.replaceRange(
      call,
      call.getStart(),
      call.arguments.pos,
      `${draft.support(call, 'url-mode', 'completionNotifier')}(${receiverOf(call)!.getText()}, `,
    );
  }
  draft.wrap(call, `${draft.support(call, 'url-mode', 'for2025Clients')}(() => `, ')');
}
