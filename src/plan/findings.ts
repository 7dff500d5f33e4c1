import type { Report } from '../edit/report.js';
import { RULES } from '../edit/rule.js';
import type { Tree } from '../workspace/tree.js';
import type { Stage } from './stages.js';
import type { Finding } from './types.js';

const SEVERITIES = ['blocker', 'warning', 'note'];
const IGNORE_COMMENT = /(?:\/\/|\/\*|#)\s*mcp-stateless-ignore\s+([\w-]+)\s*:\s*(\S.*?)\s*(?:\*\/\s*)?$/;
const COMMENT_LINE = /^\s*(?:\/\/|\/?\*|#)/;

export function toFinding(tree: Tree, { path, start, end, ...rest }: Report): Finding {
  const line = tree.originalLine(path, start);
  const endLine = Math.max(line, tree.originalLine(path, Math.max(start, end - 1)));
  const text = tree.workspace.read(path) ?? '';
  const accepted = text.includes('mcp-stateless-ignore') ? acceptance(text.split(/\r?\n/), line, rest.rule) : undefined;
  return { ...rest, file: path, line, endLine, ...(accepted !== undefined && { accepted }) };
}

export function findingsOf({ model, reports }: Stage): Finding[] {
  return reports.map((report) => toFinding(model.tree, report));
}

/** The reason in an ignore comment on the finding's first line, or in the comments right above it. */
function acceptance(lines: string[], line: number, rule: string): string | undefined {
  for (let index = line - 1; index === line - 1 || COMMENT_LINE.test(lines[index] ?? ''); index--) {
    const [, named, reason] = IGNORE_COMMENT.exec(lines[index] ?? '') ?? [];
    if (named === rule) return reason;
  }
  return undefined;
}

export function isStanding(finding: Finding): boolean {
  return finding.severity === 'blocker' && finding.accepted === undefined;
}

export function isRewriteOnly({ rule, rewriteOnly }: Finding & Pick<Report, 'rewriteOnly'>): boolean {
  return rewriteOnly ?? RULES.get(rule)?.rewriteOnly === true;
}

/** Each finding once, blockers first. */
export function inOrder(planned: (Finding & Pick<Report, 'rewriteOnly'>)[]): Finding[] {
  const findings = planned.map(({ rewriteOnly: _rewriteOnly, ...finding }) => finding);
  const distinct = new Map(findings.map((each) => [`${each.rule}\0${each.file}\0${each.line}\0${each.message}`, each]));
  return [...distinct.values()].sort(
    (a, b) =>
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      a.file.localeCompare(b.file, 'en') ||
      a.line - b.line,
  );
}
