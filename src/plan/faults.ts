// A step that throws becomes a finding, and its packages are bridged or left alone, never half migrated.
import type { Check, Outcome } from '../../transforms/transform.js';
import { MENTIONS_MCP } from '../analysis/sources.js';
import type { Report } from '../edit/report.js';
import type { Model } from '../model/model.js';
import { InputError } from '../workspace/input-error.js';
import { internalError, rewriteFailed, tooCostly } from './rules.js';

export interface Fault {
  step: string;
  /** Whether a bridged package can do without the step. */
  isRewrite: boolean;
  error: unknown;
}

/** The findings for a fault, one in each package of `paths`. By default that is every package with MCP code. */
export function outcomeOfFault(model: Model, { step, isRewrite, error }: Fault, paths = mcpPaths(model)): Outcome {
  const cause = causeOf(error);
  const frozen = [...firstInEachPackage(model, paths)].map(([folder, path]) => ({
    folder,
    by: isRewrite ? rewriteFailed.in({ path }, 'threw', step, cause) : internalError.in({ path }, 'threw', step, cause),
  }));
  return { drafts: [], reports: frozen.map(({ by }) => by), frozen };
}

/** Reported by the step that spends the budget. `sdk-v2` cannot move what it may not have seen, whoever spent it. */
export function outcomeOfBudget(model: Model, isMove: boolean, wasSpent: boolean): Outcome {
  const { costlyFile } = model.sources.budget;
  const paths = costlyFile === undefined || (wasSpent && !isMove) ? [] : [costlyFile, ...mcpPaths(model)];
  const frozen = [...firstInEachPackage(model, paths)].map(([folder, path]) => ({
    folder,
    by: tooCostly.in({ path }, 'spent', costlyFile!),
  }));
  return { drafts: [], reports: frozen.map(({ by }) => by), frozen: isMove ? frozen : [] };
}

/** A check that only gives advice blocks nothing when it fails. */
export function withoutFailing(check: Check): Check {
  return (model, settings) => {
    try {
      return check(model, settings);
    } catch (error) {
      const cause = causeOf(error);
      return mcpPaths(model)
        .slice(0, 1)
        .map((path): Report => ({ ...internalError.in({ path }, 'advice', check.name, cause), severity: 'warning' }));
    }
  };
}

function causeOf(error: unknown): string {
  if (error instanceof InputError || process.env.MCP_STATELESS_DEBUG) throw error;
  return error instanceof Error ? error.message : String(error);
}

export function mcpPaths(model: Model): string[] {
  return model.memo(mcpPaths, () =>
    model.files
      .filter(({ fileName, text }) => !model.sources.isTest(fileName) && MENTIONS_MCP.test(text))
      .map((file) => file.fileName),
  );
}

function firstInEachPackage({ tree }: Model, paths: string[]): Map<string, string> {
  return new Map(paths.toReversed().map((path) => [tree.packageOf(path).folder, path]));
}
