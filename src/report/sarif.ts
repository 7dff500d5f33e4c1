import type { Location, Log, ReportingDescriptor, Result } from 'sarif';
import { CATALOG } from '../../transforms/catalog.js';
import { RULES } from '../edit/rule.js';
import type { Change, Finding, Plan } from '../plan/types.js';
import { ownPackage } from '../workspace/own-package.js';
import { verdictOf } from './verdict.js';
import { hunksOf, lineInOldText } from './lines.js';

const SCHEMA = 'https://json.schemastore.org/sarif-2.1.0.json';
const LEVELS = { blocker: 'error', warning: 'warning', note: 'note' } as const;

/** SARIF 2.1.0, with one result for each finding that is not accepted, and one for each change that is still to be applied. */
export function formatSarif(plan: Plan): string {
  // GitHub ignores suppressions, and would open an alert for an accepted finding.
  const findings = plan.findings.filter(({ accepted }) => accepted === undefined);
  const rules = new Map([...findings.map(findingRule), ...plan.changes.map(changeRule)].map((rule) => [rule.id, rule]));
  const results = [
    ...findings.map((finding) => findingResult(plan, finding)),
    ...plan.changes.map((change) => changeResult(plan, change)),
  ];
  const driver = { name: 'mcp-stateless', version: ownPackage.version, rules: [...rules.values()] };
  const properties = { verdict: verdictOf(plan).clients, serves: plan.serves, oneProcess: plan.oneProcess };
  const log: Log = { $schema: SCHEMA, version: '2.1.0', runs: [{ tool: { driver }, results, properties }] };
  return `${JSON.stringify(log, null, 2)}\n`;
}

function findingRule({ rule, link, message, fix }: Finding): ReportingDescriptor {
  const summary = RULES.get(rule)?.summary ?? message;
  return {
    ...descriptor(rule, summary, summary, `${fix} For more, run \`mcp-stateless explain ${rule}\`.`),
    helpUri: link,
  };
}

function changeRule({ transform }: Change): ReportingDescriptor {
  const own = `The custom transform ${transform}`;
  const { summary = own, why = own } = CATALOG.find(({ name }) => name === transform) ?? {};
  return descriptor(`change/${transform}`, summary, why, `Run \`mcp-stateless --only ${transform} --write\`.`);
}

/** GitHub requires all three texts. */
function descriptor(id: string, short: string, full: string, help: string): ReportingDescriptor {
  return { id, shortDescription: { text: short }, fullDescription: { text: full }, help: { text: help } };
}

function findingResult(plan: Plan, finding: Finding): Result {
  const { rule, severity, file, line, endLine, message, fix } = finding;
  return {
    ruleId: rule,
    level: LEVELS[severity],
    message: { text: withoutLinks(`${message}\nFix: ${fix}`) },
    locations: [location(plan, file, line, endLine)],
  };
}

function changeResult(plan: Plan, { id, transform, title, files }: Change): Result {
  const existing = files.filter((path) => plan.source(path) !== undefined);
  const file = existing.find((path) => !path.endsWith('package.json')) ?? existing[0] ?? files[0];
  const line = file === undefined ? 1 : firstChangedLine(plan, id, file);
  return {
    ruleId: `change/${transform}`,
    level: 'warning',
    message: { text: withoutLinks(`${title}\nmcp-stateless can apply this change: ${id}`) },
    locations: file === undefined ? [] : [location(plan, file, line, line)],
    partialFingerprints: { 'changeId/v1': id },
  };
}

/** A preview counts lines after the earlier transforms, so their edits are counted back out. */
function firstChangedLine(plan: Plan, id: string, file: string): number {
  const { before = '', after = '' } = plan.preview(id).find(({ path }) => path === file) ?? {};
  const source = plan.source(file) ?? '';
  const line = lineInOldText(hunksOf(before, after)[0]?.oldStart ?? 1, hunksOf(source, before));
  return Math.min(line, source.trimEnd().split('\n').length);
}

/** The path is relative to the repository, which is where code scanning looks for it. */
function location(plan: Plan, file: string, startLine: number, endLine: number): Location {
  const uri = (plan.diffPrefix + file).split('/').map(encodeURIComponent).join('/');
  return { physicalLocation: { artifactLocation: { uri, uriBaseId: '%SRCROOT%' }, region: { startLine, endLine } } };
}

/** SARIF reads `[text](target)` in a message as a link. */
function withoutLinks(text: string): string {
  return text.replace(/\[([^\]]*)\]\(/g, '\\[$1\\](');
}
