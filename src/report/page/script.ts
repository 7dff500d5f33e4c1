// Runs in the HTML report: keeps the ticks consistent, and builds the command that applies them.
import { listFlag, onlyNames, withDependants, withNeeds, type PageData } from '../selection.js';
import { count, shellWords } from '../text.js';

const element = (id: string): HTMLElement => document.getElementById(id)!;
const { changes, omitted, command, selection }: PageData = JSON.parse(element('apply').dataset.plan!);
const boxes = [...document.querySelectorAll<HTMLInputElement>('.change > label > input')];

for (const box of boxes) box.addEventListener('change', () => follow(box));
element('all').addEventListener('click', () => tickAll(true));
element('none').addEventListener('click', () => tickAll(false));
element('copy').addEventListener('click', copyCommand);
show();

/** Ticking a change ticks what it needs. Unticking it unticks what needs it. */
function follow({ value, checked }: HTMLInputElement): void {
  const linked = (checked ? withNeeds : withDependants)(changes, [value]);
  const others = boxes.filter((box) => linked.has(box.value) && box.checked !== checked);
  for (const box of others) box.checked = checked;
  const what = others.length > 3 ? count(others.length, 'change') : others.map((box) => box.value).join(', ');
  const remark = checked ? `Also ticked what it needs: ${what}.` : `Also unticked what needs it: ${what}.`;
  show(others.length > 0 ? remark : '');
}

function tickAll(checked: boolean): void {
  for (const box of boxes) box.checked = checked;
  show();
}

function show(remark = ''): void {
  const ticked = new Set(boxes.filter((box) => box.checked).map((box) => box.value));
  const flags =
    ticked.size === boxes.length ? selection : listFlag('--only', onlyNames([...changes, ...omitted], ticked));
  element('command').textContent = ticked.size > 0 ? shellWords([...command, ...flags, '--write']) : '# Tick a change';
  element('copy').toggleAttribute('disabled', ticked.size === 0);
  element('status').textContent = `${ticked.size} of ${count(boxes.length, 'change')} ticked. ${remark}`.trim();
}

async function copyCommand(): Promise<void> {
  getSelection()?.selectAllChildren(element('command'));
  try {
    await navigator.clipboard.writeText(element('command').textContent);
    show('Copied.');
  } catch {
    show('The browser does not allow copying here. The command is selected, so copy it by hand.');
  }
}
