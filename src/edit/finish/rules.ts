import { type Wording, defineRule } from '../rule.js';

export const PACKAGING = defineRule({
  id: 'packaging',
  severity: 'warning',
  summary: 'A file that says how the server is built, checked or shipped needs an edit that was not made for you.',
  reasons: {
    oldNode: (version: string): Wording => ({
      message: `This asks for Node.js ${version}, and SDK 2 needs 20 or later.`,
      fix: 'Use Node.js 20 or later here.',
    }),
    notCopied: (folder: string): Wording => ({
      message: `This copies a file that now imports from ${folder}/, and nothing copies that folder.`,
      fix: `Copy ${folder}/ too, to the same place beside the file.`,
    }),
    bundlerList: (packages: string[]): Wording => ({
      message: 'This build names @modelcontextprotocol/sdk, in a form or a file that was not edited.',
      fix: `Treat ${packages.join(', ')} in the same way.`,
    }),
    notExempt: {
      message: 'ESLint will check the generated mcp-stateless/ folder by your rules, which it may not meet.',
      fix: "Add { ignores: ['**/mcp-stateless/**'] } to this configuration.",
    },
  },
});
