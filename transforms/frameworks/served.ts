// Which clients the servers get that a framework connects, for the audit of a plan.
import type { Model } from '../../src/model/model.js';
import { isBridged } from './bridge.js';
import { type Transport, isReady } from './framework.js';
import { frameworksOf } from './known.js';

export interface FrameworkServer {
  folder: string;
  name: string;
  /** All of them serve 2025 clients. */
  is2026: boolean;
  transports: Transport[];
}

export function servedByFrameworks(model: Model): FrameworkServer[] {
  return frameworksOf(model).flatMap((use) => {
    const { name, transports } = use.framework;
    return transports
      ? [{ folder: use.home.folder, name, is2026: isReady(use) || isBridged(use), transports: transports(use) }]
      : [];
  });
}
