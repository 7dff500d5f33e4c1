// The questions of a hand-rolled server, which a 2026 client cannot be sent.
import { type Rule, reportAt } from '../../src/edit/report.js';
import { questionsOf } from '../../src/model/hand-rolled/messages.js';
import { endpointsOf } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import type { Outcome } from '../transform.js';

const ASKS: Rule = {
  rule: 'hand-rolled-ask',
  severity: 'blocker',
  message: 'A 2026 client cannot be sent a request.',
  fix: 'Return the question as input_required.',
  page: 'basic/patterns/mrtr',
};

export function handRolledMrtr(model: Model): Outcome {
  const questions = endpointsOf(model).flatMap((endpoint) => questionsOf(model, endpoint));
  return { drafts: [], reports: questions.map(({ label }) => reportAt(label, ASKS)) };
}
