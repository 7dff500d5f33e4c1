import { cors } from './cors/index.js';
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
  logging: [],
  cors: [cors],
  cache: [],
  idempotency: [],
  entry: [],
  'retire-2025': [],
};

export const CHECKS: Check[] = [...RULES];
