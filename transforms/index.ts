import { handRolledCache } from './cache/hand-rolled.js';
import { cache } from './cache/index.js';
import { client } from './client/index.js';
import { cors } from './cors/index.js';
import { bridgeEntries, retireBehindBridges } from './entry/bridge/index.js';
import { handRolledEntry } from './entry/hand-rolled.js';
import { entry } from './entry/index.js';
import { skippedRefusals } from './entry/skipped-refusals.js';
import { bridgeFrameworks } from './frameworks/bridge.js';
import { frameworks } from './frameworks/index.js';
import { unknownServers } from './frameworks/unknown.js';
import { handRolledHandles } from './handles/hand-rolled.js';
import { handles } from './handles/index.js';
import { handRolledIdempotency, handRolledWithoutKey } from './idempotency/hand-rolled.js';
import { idempotency } from './idempotency/index.js';
import { handRolledInitialize } from './initialize/hand-rolled/index.js';
import { initialize } from './initialize/index.js';
import { handRolledLogging } from './logging/hand-rolled.js';
import { logging } from './logging/index.js';
import { manyRounds } from './mrtr/findings.js';
import { handRolledMrtr } from './mrtr/hand-rolled.js';
import { mrtr } from './mrtr/index.js';
import { oauth } from './oauth/index.js';
import { resultType } from './result-type/index.js';
import { handRolledRetire } from './retire-2025/hand-rolled.js';
import { retire2025 } from './retire-2025/index.js';
import { ADVISING_CHECKS, BLOCKING_CHECKS } from './rules/index.js';
import { sdkV2 } from './sdk-v2/index.js';
import { handRolledSubscriptions } from './subscriptions/hand-rolled.js';
import { support } from './support/index.js';
import { subscriptions } from './subscriptions/index.js';
import { tasks } from './tasks/index.js';
import type { BridgeTransform, Check, Transform } from './transform.js';

/** The parts of each transform in the catalog. Parts see the same tree, and their outcomes are joined. */
export const TRANSFORMS: Record<string, Transform[]> = {
  frameworks: [frameworks],
  tasks: [tasks],
  'sdk-v2': [sdkV2],
  initialize: [initialize, handRolledInitialize],
  handles: [handles, handRolledHandles],
  mrtr: [mrtr, handRolledMrtr],
  'result-type': [resultType],
  subscriptions: [subscriptions, handRolledSubscriptions],
  logging: [logging, handRolledLogging],
  cors: [cors],
  cache: [cache, handRolledCache],
  idempotency: [idempotency, handRolledIdempotency],
  entry: [entry, handRolledEntry],
  'retire-2025': [retire2025, handRolledRetire],
  oauth: [oauth],
  client: [client],
  support: [support],
};

/** By transform, the parts that a bridged package gets in its place. */
export const BRIDGE: Record<string, BridgeTransform[]> = {
  entry: [bridgeEntries, bridgeFrameworks],
  'retire-2025': [retireBehindBridges],
};

/** The checks that may find a blocker. */
export const CHECKS: Check[] = [...BLOCKING_CHECKS, skippedRefusals];

export const ADVICE: Check[] = [...ADVISING_CHECKS, manyRounds, handRolledWithoutKey, unknownServers];
