// The public library. Everything here is a promise to its users, so it stays small. Nothing in it prints.
export { apply, type ApplyOptions } from './plan/apply.js';
export { plan } from './plan/plan.js';
export type * from './plan/types.js';
export { formatDiff } from './report/diff.js';
export { formatHtml } from './report/html.js';
export { formatJson } from './report/json.js';
export { formatMarkdown } from './report/markdown.js';
export { formatSarif } from './report/sarif.js';
export { InputError } from './workspace/input-error.js';
