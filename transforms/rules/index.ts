import type { Check } from '../transform.js';
import { deprecatedIncludeContext } from './deprecated-include-context.js';
import { deprecatedLogging } from './deprecated-logging.js';
import { deprecatedRoots } from './deprecated-roots.js';
import { deprecatedSampling } from './deprecated-sampling.js';
import { deprecatedSse } from './deprecated-sse.js';
import { lateRegistration } from './late-registration.js';
import { listPerConnection } from './list-per-connection.js';
import { lostResumption } from './lost-resumption.js';
import { noIdempotencyKey } from './no-idempotency-key.js';
import { pilesUpPerRequest } from './piles-up-per-request.js';
import { proxyHeaders } from './proxy-headers.js';
import { reservedErrorCode } from './reserved-error-code.js';
import { resourceNotFoundCode } from './resource-not-found-code.js';
import { stickySessions } from './sticky-sessions.js';
import { unstableToolOrder } from './unstable-tool-order.js';

export const BLOCKING_CHECKS: Check[] = [lateRegistration, listPerConnection, pilesUpPerRequest, reservedErrorCode];

export const ADVISING_CHECKS: Check[] = [
  deprecatedIncludeContext,
  deprecatedLogging,
  deprecatedRoots,
  deprecatedSampling,
  deprecatedSse,
  lostResumption,
  noIdempotencyKey,
  proxyHeaders,
  resourceNotFoundCode,
  stickySessions,
  unstableToolOrder,
];
