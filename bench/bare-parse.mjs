// The least that a ts-morph tool could do: read every source file, and parse those that mention the SDK.
// Given a JSON file with a list of paths, it parses those instead.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Project } from 'ts-morph';

const [list] = process.argv.slice(2);
const project = new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true });
const paths = list
  ? JSON.parse(readFileSync(list, 'utf8'))
  : readdirSync('src', { recursive: true }).flatMap((name) => (name.endsWith('.ts') ? join('src', name) : []));
for (const path of paths) {
  const text = readFileSync(path, 'utf8');
  if (list || text.includes('@modelcontextprotocol/')) project.createSourceFile(path, text);
}
console.log(project.getSourceFiles().length);
