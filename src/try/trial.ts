// Tries a plan in a temporary copy: the project's own checks and its server, before and after.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Plan } from '../plan/types.js';
import { shellWords } from '../report/text.js';
import { InputError } from '../workspace/input-error.js';
import { writeFiles } from '../workspace/write.js';
import { blamer } from './blame.js';
import { type ProjectCommand, commandsOf } from './commands.js';
import { Copy } from './copy.js';
import { newProblems } from './problems.js';
import { type Run, run } from './run.js';
import { checkServerOptions, compareServer, failuresIn, recordServer } from './server.js';
import type { Problem, StepResult, Trial, TrialOptions } from './types.js';

const OUTPUT_LINES = 30;

interface Checked extends Run {
  /** The planned files that the command changed, as a formatter does instead of failing. */
  rewrote: string[];
}

export async function tryPlan(plan: Plan, options: TrialOptions): Promise<Trial> {
  await checkServerOptions(options);
  const copy = new Copy(plan.root);
  try {
    const steps = await new Trier(plan, copy, options).steps();
    const outcome = steps.some(({ newFailures }) => newFailures.length > 0) ? 'failed' : 'passed';
    return { outcome, steps, ...(options.keep && { keptIn: copy.top }) };
  } finally {
    if (!options.keep) copy.remove();
  }
}

class Trier {
  private readonly root: string;
  private readonly packages: string[];

  constructor(
    private readonly plan: Plan,
    private readonly copy: Copy,
    private readonly options: TrialOptions,
  ) {
    this.root = copy.of(plan.root);
    const changed = plan.files.map(({ path }) => copy.of(packageFolderOf(join(plan.root, path), plan.root)));
    this.packages = [...new Set(changed.length > 0 ? changed : [this.root])];
  }

  async steps(): Promise<StepResult[]> {
    const { plan, copy, options } = this;
    options.onProgress('copying the project');
    copy.lay();
    const commands = await commandsOf(copy.top, this.packages);
    const before = await this.runAll('before', commands);
    const failedInstall = (runs: Checked[]): Checked | undefined =>
      runs.find(({ passed }, index) => !passed && commands[index]!.kind === 'install');
    const refusal = failedInstall(before);
    if (refusal)
      throw new InputError(`The project does not install as it is, so nothing can be tried.\n${tail(refusal.output)}`);
    const hasServer = options.command.length > 0;
    if (hasServer) options.onProgress('before: recording the server');
    const recorded = hasServer ? await recordServer(copy, options) : undefined;

    copy.lay();
    await writeFiles(this.root, plan.files, { allowDirty: true });
    const after = await this.runAll('after', commands);
    const blame = blamer(plan);
    const results = commands.map((command, index): StepResult => {
      const [was, is] = [before[index]!, after[index]];
      const failed = [is, was].find((each) => each?.passed === false);
      return {
        kind: command.kind,
        command: this.describe(command),
        before: was.passed ? 'passed' : 'failed',
        after: !is ? 'not-run' : is.passed ? 'passed' : 'failed',
        newFailures: is ? this.problemsOf(command, was, is).map(blame) : [],
        ...(failed && { output: tail(failed.output) }),
      };
    });
    if (!recorded) return results;

    const canCompare = recorded.outcome === 'recorded' && !failedInstall(after);
    if (canCompare) options.onProgress('after: comparing the server');
    const compared = canCompare ? await compareServer(copy, options, plan) : undefined;
    const { exitCode, stderr = '' } = compared ?? recorded;
    const causes = compared ? [] : failuresIn(recorded, plan).map(({ text }) => text);
    return results.concat({
      kind: 'server',
      command: shellWords(options.command),
      before: recorded.outcome === 'recorded' ? 'passed' : 'failed',
      after: !compared ? 'not-run' : compared.outcome === 'passed' ? 'passed' : 'failed',
      newFailures: compared ? failuresIn(compared, plan) : [],
      ...(exitCode !== 0 && { output: tail([stderr, ...causes].join('\n').trim()) }),
    });
  }

  /** Nothing else can be judged after an install that fails. */
  private async runAll(phase: string, commands: ProjectCommand[]): Promise<Checked[]> {
    const runs: Checked[] = [];
    for (const command of commands) {
      this.options.onProgress(`${phase}: ${this.describe(command)}`);
      const isStyle = command.kind === 'format' || command.kind === 'lint';
      const texts = new Map(this.plan.files.flatMap(({ path }) => (isStyle ? [[path, this.read(path)]] : [])));
      const result = await run(command.words, command.folder, this.options.signal);
      const rewrote = [...texts].filter(([path, text]) => text !== undefined && text !== this.read(path));
      for (const [path, text] of rewrote) writeFileSync(join(this.root, path), text!);
      runs.push({ ...result, rewrote: rewrote.map(([path]) => path) });
      if (command.kind === 'install' && !result.passed) break;
    }
    return runs;
  }

  private problemsOf({ folder }: ProjectCommand, before: Checked, after: Checked): Problem[] {
    const rewritten = after.rewrote.filter((file) => !before.rewrote.includes(file));
    const problems = newProblems(before, after, { bases: [folder, ...this.packages], root: this.root });
    return [
      ...problems.map((problem) => ({ ...problem, text: problem.text.replaceAll(`${this.root}/`, '') })),
      ...rewritten.map((file) => ({ file, text: 'The command changes this file, and did not before.' })),
    ];
  }

  private describe({ folder, words }: ProjectCommand): string {
    return shellWords(words) + (folder === this.copy.top ? '' : ` in ${relative(this.copy.top, folder)}`);
  }

  private read(path: string): string | undefined {
    return existsSync(join(this.root, path)) ? readFileSync(join(this.root, path), 'utf8') : undefined;
  }
}

function packageFolderOf(path: string, root: string): string {
  const folder = dirname(path);
  return folder === root || existsSync(join(folder, 'package.json')) ? folder : packageFolderOf(folder, root);
}

function tail(output: string): string {
  return output.split(/\r?\n/).slice(-OUTPUT_LINES).join('\n');
}
