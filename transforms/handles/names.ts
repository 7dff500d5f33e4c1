import type { Model } from '../../src/model/model.js';
import { supportModuleOf } from '../../src/analysis/sources.js';
import { InputError } from '../../src/workspace/input-error.js';
import type { Settings } from '../settings.js';

export interface HandleNames {
  argument: string;
  createTool: string;
}

export const DEFAULT_NAMES: HandleNames = { argument: 'handle', createTool: 'create_handle' };

/** Names that no tool or argument has. Schemas take too many forms to read, so any key or string counts as taken. */
export function handleNames(model: Model, { handleName }: Settings): HandleNames {
  const texts = model.tree.workspace.sources
    .filter((path) => !model.sources.isTest(path) && !supportModuleOf(path))
    .map((path) => model.tree.text(path) ?? '');
  const occurs = (pattern: string): boolean => texts.some((text) => new RegExp(pattern, 'm').test(text));
  const key = (name: string): string => `(?:^|[{,])\\s*['"]?${name}['"]?\\s*`;
  if (handleName && occurs(`${key(handleName)}:\\s*(?:z\\.|\\{\\s*['"]?type)`))
    throw new InputError(`--handle-name: a tool already has an argument "${handleName}"`);

  const argument = handleName ?? firstFree(['handle', 'state_handle'], (name) => occurs(`${key(name)}[:,}]`));
  return {
    argument,
    createTool: firstFree([`create_${argument}`, `new_${argument}`], (name) => occurs(`\\b${name}\\b`)),
  };
}

function firstFree(names: string[], isTaken: (name: string) => boolean): string {
  let name = names.find((each) => !isTaken(each));
  for (let count = 2; !name; count++)
    name = isTaken(`${names.at(-1)}_${count}`) ? undefined : `${names.at(-1)}_${count}`;
  return name;
}
