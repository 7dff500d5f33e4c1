// Finds the row of a library function by its module and its path.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { GLOBALS, METHODS } from './built-ins.js';
import { CLIENTS } from './clients.js';
import { NODE, SAME_AS_GLOBAL } from './node.js';
import { PACKAGES } from './packages.js';
import { type Library, type Row, parseRow } from './row.js';

export const LIBRARIES: Library[] = [GLOBALS, ...NODE, ...PACKAGES, ...CLIENTS];

/** Results that are the program's own values or plain data, and no object of the library. */
const NOT_THE_LIBRARY = /^(?:primitive|data|item|copy|result|results|resolved)$/;

const patterns = new Map<string, RegExp>();
const rows = new Map<string, Row>();
const methods = new Map<string, Row | undefined>();

function matches(list: string, text: string): boolean {
  const translate = (char: string): string => ({ '*': '.*', '{': '(?:', '}': ')', ',': '|' })[char] ?? `\\${char}`;
  const sourceOf = (path: string): string => (path === '.' ? '' : path.replace(/\W/g, translate));
  const compile = (): RegExp => new RegExp(`^(?:${list.trim().split(/\s+/).map(sourceOf).join('|')})$`);
  return getOrCreate(patterns, list, compile).test(text);
}

function rowIn(table: Library['rows'], path: string): Row | undefined {
  const [words] = table.find(([, paths]) => matches(paths, path)) ?? [];
  return words === undefined ? undefined : getOrCreate(rows, words, () => parseRow(words)!);
}

/** The row of a method of strings, arrays, collections or promises. It holds only if the receiver is one of those. */
export function builtInRow(name: string | undefined): Row | undefined {
  return name === undefined ? undefined : getOrCreate(methods, name, () => rowIn(METHODS, name));
}

export class Table {
  private readonly libraries: Library[];
  private readonly found = new Map<string, Row | 'built-in' | undefined>();

  /** The `extra` libraries come before the table's own. */
  constructor(extra: Library[] = []) {
    this.libraries = [...extra, ...LIBRARIES];
  }

  /** `built-in` where the path goes on past the library's objects, as `query().rows.map` does. */
  rowOf(module: string, path: string): Row | 'built-in' | undefined {
    return getOrCreate(this.found, `${module} ${path}`, () => this.search(module, path));
  }

  private search(module: string, path: string): Row | 'built-in' | undefined {
    const [, maker, onResult = ''] = /^(.*)\(\)(.*)$/.exec(path) ?? [];
    const made = maker === undefined ? undefined : this.rowOf(module, maker);
    const isPlain = made === 'built-in' || (made !== undefined && NOT_THE_LIBRARY.test(made.returns));
    const listed = this.listed(module, path);
    if (isPlain) return builtInRow(onResult.split('.').at(-1)) ? 'built-in' : (listed ?? 'built-in');
    if (listed) return listed;
    if (this.libraries.some(({ modules, data }) => data && matches(modules, module) && matches(data, path)))
      return 'built-in';
    const prefix = Object.hasOwn(SAME_AS_GLOBAL, module) ? SAME_AS_GLOBAL[module]! : undefined;
    if (prefix !== undefined) return this.rowOf('global', path.startsWith(prefix) ? path : prefix + path);
    if (module !== 'global') return made && /^\.(?:then|catch|finally)$/.test(onResult) ? 'built-in' : undefined;
    if (/^(?:global|globalThis|window|self)\./.test(path)) return this.rowOf(module, path.replace(/^\w+\./, ''));
    return made || /^process\.(?:env|argv|version|platform)\b/.test(path) ? 'built-in' : undefined;
  }

  private listed(module: string, path: string): Row | undefined {
    const own = this.libraries.filter(({ modules }) => matches(modules, module));
    return rowIn(
      own.flatMap((library) => library.rows),
      path,
    );
  }
}
