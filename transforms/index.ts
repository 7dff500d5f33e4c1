import { cache } from './cache/index.js';
import { cors } from './cors/index.js';
import { idempotency } from './idempotency/index.js';
import { logging } from './logging/index.js';
import { RULES } from './rules/index.js';
import { sdkV2 } from './sdk-v2/index.js';
import { subscriptions } from './subscriptions/index.js';
import type { Check, Transform } from './transform.js';

/** The parts of each transform in the catalog. Parts see the same tree, and their outcomes are joined. */
export const TRANSFORMS: Record<string, Transform[]> = {
  'sdk-v2': [sdkV2],
  initialize: [],
  handles: [],
  mrtr: [],
  'result-type': [],
  subscriptions: [subscriptions],
  logging: [logging],
  cors: [cors],
  cache: [cache],
  idempotency: [idempotency],
  entry: [],
  'retire-2025': [],
};

export const CHECKS: Check[] = [...RULES];
