// The names inside the braces of an import.
import { ts } from '../../analysis/syntax/typescript.js';
import type { TextEdit } from '../../workspace/text-edit.js';

type Key = (name: string) => string;

/** Letter by letter, as Biome has it: `A`, `a`, `B`, `b`. */
const byLetter: Key = (name) => name.replaceAll(/./g, (letter) => letter.toLowerCase() + letter);
const ignoringCase: Key = (name) => name.toLowerCase();
const capitalsFirst: Key = (name) => name;

/** Sorts the lists that the migration changed, in the order that all of the file's lists had. */
export function sortedNames(
  before: ts.ImportDeclaration[],
  after: ts.ImportDeclaration[],
  isBiome: boolean,
): TextEdit[] {
  const lists = before.map(namesOf).filter((names) => names.length > 1);
  const inOrder = (names: ts.ImportSpecifier[], key: Key): ts.ImportSpecifier[] =>
    names.toSorted((a, b) => Number(key(a.name.text) > key(b.name.text)) - Number(key(a.name.text) < key(b.name.text)));
  const key = [...(isBiome ? [byLetter] : []), ignoringCase, capitalsFirst].find((each) =>
    lists.every((names) => inOrder(names, each).every((name, index) => name === names[index])),
  );
  if (!key || (lists.length === 0 && !isBiome)) return [];
  const untouched = new Set(before.map((statement) => statement.getText()));
  return after
    .filter(
      (statement) => !untouched.has(statement.getText()) && !/\/[/*]/.test(statement.importClause?.getText() ?? ''),
    )
    .map(namesOf)
    .flatMap((names) =>
      inOrder(names, key).map((name, index) => ({
        start: names[index]!.getStart(),
        end: names[index]!.end,
        text: name.getText(),
      })),
    );
}

function namesOf({ importClause }: ts.ImportDeclaration): ts.ImportSpecifier[] {
  const braces = importClause?.namedBindings;
  return braces && ts.isNamedImports(braces) ? [...braces.elements] : [];
}
