// The least that a ts-morph tool could do: read every source file, and parse those that mention the SDK.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Project } from 'ts-morph';

const project = new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true });
for (const path of readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.ts'))) {
  const text = readFileSync(join('src', path), 'utf8');
  if (text.includes('@modelcontextprotocol/')) project.createSourceFile(path, text);
}
console.log(project.getSourceFiles().length);
