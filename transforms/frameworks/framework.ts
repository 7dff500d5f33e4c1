// What the tool knows of one MCP framework, and where a package uses it.
import semver from 'semver';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import type { Draft } from '../../src/edit/draft.js';
import { importsOf } from '../../src/edit/imports.js';
import type { Report } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import type { Package } from '../../src/workspace/manifest.js';
import { rangeOf } from '../sdk-v2/versions.js';
import type { Settings } from '../settings.js';

export type Transport = 'stdio' | 'http';

export interface Framework {
  /** The name of its package. */
  name: string;
  /** The imports by which it builds or drives a server. */
  modules: RegExp;
  /** The first release that is on SDK 2. */
  ready?: string;
  /** For one that connects the server itself: how clients reach it. */
  transports?(use: Use): Transport[];
  /** Decides how the package gets onto SDK 2, or says what keeps it on SDK 1. */
  move(use: Use): Move | Report;
  /** Decides where the bridge goes in a package that stays on SDK 1. Undefined where it has no place. */
  bridge?(use: Use, settings: Settings): Edit | Report | undefined;
}

export type Edit = (draft: Draft) => void;

export interface Move {
  title: string;
  edit: Edit;
}

/** One package's use of one framework. */
export interface Use {
  framework: Framework;
  model: Model;
  home: Package;
  /** The statements that import it, outside tests. There is at least one. */
  imports: [ts.Statement, ...ts.Statement[]];
}

export function usesOf(model: Model, framework: Framework): Use[] {
  const byFolder = new Map<string, ts.Statement[]>();
  for (const file of model.files) {
    if (model.sources.isTest(file.fileName) || !file.text.includes(framework.name)) continue;
    for (const { statement } of importsOf(file).filter(({ from }) => framework.modules.test(from)))
      getOrCreate(byFolder, model.tree.packageOf(file.fileName).folder, () => []).push(statement);
  }
  return [...byFolder].map(([folder, imports]) => ({
    framework,
    model,
    home: model.tree.packageOf(`${folder}/package.json`),
    imports: imports as Use['imports'],
  }));
}

/** Whether the package already declares a release that is on SDK 2. */
export function isReady({ framework: { name, ready }, model, home }: Use): boolean {
  const range = semver.validRange(rangeOf(model, home, name) ?? 'none');
  return ready !== undefined && range !== null && semver.gte(semver.minVersion(range)!, ready);
}

export function isReport(decision: Move | Edit | Report): decision is Report {
  return 'rule' in decision;
}
