// An event store lets only 2025 clients resume a stream.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import { HTTP_TRANSPORT, transportOption } from '../../src/model/entries/entries.js';
import { isSdk } from '../../src/model/sdk.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

const RULE = defineRule({
  id: 'lost-resumption',
  severity: 'warning',
  summary: 'An event store cannot resume the stream of a 2026 client.',
  page: 'basic/transports/streamable-http',
  reasons: {
    eventStore: {
      message:
        'The 2026 protocol has no way to resume a stream, so this event store serves only 2025 clients. A 2026 client whose connection breaks has to make its call again.',
      fix: 'Make long calls safe to repeat, for example with --add idempotency, or return a handle that the client can poll.',
    },
  },
});

export function lostResumption(model: Model): Report[] {
  if (!model.mentions(/eventStore/)) return [];
  return model
    .callsNamed(/Transport/)
    .filter(ts.isNewExpression)
    .filter((call) => isSdk(model.flow, call, HTTP_TRANSPORT))
    .flatMap((transport) => transportOption(model, transport, 'eventStore'))
    .map((option) => RULE.at(option, 'eventStore'));
}
