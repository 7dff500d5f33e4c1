import type { Draft } from '../src/edit/draft.js';
import type { Report } from '../src/edit/report.js';
import type { Model } from '../src/model/model.js';
import type { Settings } from './settings.js';

export interface Outcome {
  /** Each id starts with the transform's name, then a colon unless the id is that name alone. */
  drafts: Draft[];
  reports: Report[];
  /** Folders of packages that cannot be migrated at all while the report stands unaccepted. */
  frozen?: { folder: string; by: Report }[];
  /** Folders of the packages whose entry points have a bridge, from these drafts or from an earlier run. */
  bridged?: string[];
}

/** A pure function from what the code is to what should change. It must find nothing to change in its own output. */
export type Transform = (model: Model, settings: Settings) => Outcome;

/** A part of a transform that runs only for the packages that are bridged, on SDK 1 or SDK 2 code. */
export type BridgeTransform = (
  model: Model,
  settings: Settings,
  folders: ReadonlySet<string>,
  /** Those of them whose bridge a blocker is sure to withhold. Only a large program has any here. */
  blocked: ReadonlySet<string>,
) => Outcome;

/** A rule that only reports. It sees the code as all the transforms before `entry` leave it. */
export type Check = (model: Model, settings: Settings) => Report[];

export const NOTHING: Outcome = { drafts: [], reports: [] };

export function joinOutcomes(outcomes: Outcome[]): Outcome {
  return {
    drafts: outcomes.flatMap(({ drafts }) => drafts),
    reports: outcomes.flatMap(({ reports }) => reports),
    frozen: outcomes.flatMap(({ frozen = [] }) => frozen),
    bridged: outcomes.flatMap(({ bridged = [] }) => bridged),
  };
}
