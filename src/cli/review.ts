import { isCancel, selectKey } from '@clack/prompts';
import { CATALOG } from '../../transforms/catalog.js';
import type { Change, FileChange, Plan } from '../plan/types.js';
import { patchOf } from '../report/diff.js';
import { paintPatch } from '../report/paint-patch.js';
import { withDependants } from '../report/selection.js';
import { count, printable, printableLines } from '../report/text.js';
import { colorsFor } from './terminal.js';
import { Interrupted } from './write-plan.js';

const KEYS = { accept: 'y', skip: 'n', acceptTransform: 'a', done: 'd', view: 'v', back: 'b', quit: 'q' };
const MAX_LISTED_NEEDS = 6;

/** One key press: the changes that it decided, and how. */
interface Answer {
  ids: string[];
  accepted: boolean;
}

const colors = colorsFor(process.stderr);

/** Asks about each change in turn. A change is passed over once something that it needs was skipped. */
export async function review(plan: Plan): Promise<{ accepted: Set<string>; quit: boolean }> {
  const answers: Answer[] = [];
  const decided = (accepted: boolean): string[] =>
    answers.flatMap((each) => (each.accepted === accepted ? each.ids : []));
  let showNewFiles = false;
  for (;;) {
    const dropped = withDependants(plan.changes, decided(false));
    const accepted = new Set(decided(true).filter((id) => !dropped.has(id)));
    const open = plan.changes.filter(({ id }) => !accepted.has(id) && !dropped.has(id));
    const [change] = open;
    if (!change) return { accepted, quit: false };

    const files = plan.preview(change.id);
    const folded: FileChange[] = showNewFiles ? [] : files.filter(({ before }) => before === undefined);
    show(plan, change, files, folded);
    const siblings = open.filter(({ transform }) => transform === change.transform).map(({ id }) => id);
    const key = await ask(change, {
      siblings: siblings.length,
      canView: folded.length > 0,
      canGoBack: answers.length > 0,
    });
    showNewFiles = key === KEYS.view;
    if (key === KEYS.quit || key === KEYS.done) return { accepted, quit: key === KEYS.quit };
    if (key === KEYS.back) answers.pop();
    if (key === KEYS.accept) answers.push({ ids: [change.id], accepted: true });
    if (key === KEYS.acceptTransform) answers.push({ ids: siblings, accepted: true });
    if (key === KEYS.skip) {
      answers.push({ ids: [change.id], accepted: false });
      const lost = [...withDependants(plan.changes, [change.id])].filter((id) => id !== change.id && !dropped.has(id));
      if (lost.length > 0) print([colors.yellow(`Also skipped, since it is needed by: ${listed(lost)}`)]);
    }
  }
}

function show(plan: Plan, change: Change, files: readonly FileChange[], folded: readonly FileChange[]): void {
  const why = CATALOG.find(({ name }) => name === change.transform)?.why ?? 'It comes from your own transform.';
  const position = `Change ${plan.changes.indexOf(change) + 1} of ${plan.changes.length}`;
  // The diff comes first: after a long one, what the change is about must still be on the screen.
  print([
    '',
    colors.inverse(` ${position}: ${printable(change.id)} `),
    paintPatch(patchOf(files.filter((file) => !folded.includes(file))), colors),
    colors.bold(printable(change.title)),
    `Why: ${why}`,
    ...change.notes.flatMap((note) => printableLines(`Note: ${note}`)),
    ...folded.map(
      ({ path, after = '' }) => `New file: ${printable(path)} (${count(after.trimEnd().split('\n').length, 'line')})`,
    ),
    `Needs: ${change.needs.length > 0 ? listed(change.needs) : 'no other change'}`,
  ]);
}

async function ask(change: Change, can: { siblings: number; canView: boolean; canGoBack: boolean }): Promise<string> {
  const options = [
    { value: KEYS.accept, label: 'accept' },
    { value: KEYS.skip, label: 'skip' },
    { value: KEYS.acceptTransform, label: `accept the rest of ${change.transform} (${count(can.siblings, 'change')})` },
    { value: KEYS.done, label: 'skip all the rest, and go to the confirmation' },
    ...(can.canView ? [{ value: KEYS.view, label: 'view the new files too' }] : []),
    ...(can.canGoBack ? [{ value: KEYS.back, label: 'go back' }] : []),
    { value: KEYS.quit, label: 'quit without writing' },
  ];
  const key = await selectKey({ message: 'Apply this change?', options, output: process.stderr });
  if (isCancel(key)) throw new Interrupted('SIGINT');
  return key;
}

function listed(ids: readonly string[]): string {
  const more = ids.length > MAX_LISTED_NEEDS ? ` and ${ids.length - MAX_LISTED_NEEDS} more` : '';
  return printable(ids.slice(0, MAX_LISTED_NEEDS).join(', ')) + more;
}

function print(lines: readonly string[]): void {
  process.stderr.write(`${lines.join('\n')}\n`);
}
