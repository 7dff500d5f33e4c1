import { type Wording, defineRule } from '../../src/edit/rule.js';

export const FRAMEWORK = defineRule({
  id: 'sdk-framework',
  severity: 'blocker',
  summary: 'Another package builds or drives the server with SDK 1.',
  rewriteOnly: true,
  reasons: {
    noRelease: (name: string): Wording => ({
      message: `${name} builds this server with SDK 1, and no release of it that the tool knows is on SDK 2.`,
      fix: `Upgrade ${name} once it depends on @modelcontextprotocol/server, or build the server with McpServer.`,
    }),
    renamed: (name: string, successor: string): Wording => ({
      message: `${name} is on SDK 1, and is now published as ${successor}.`,
      fix: `Replace it with version 1 of ${successor}, which has the same API. Then run again.`,
    }),
    notMoved: (name: string): Wording => ({
      message: `${name} still builds or drives this server with SDK 1.`,
      fix: 'Take the frameworks change.',
    }),
    handedOver: (name: string): Wording => ({
      message: `${name} is handed an object of the SDK, and may call methods that only SDK 1 has.`,
      fix: `Upgrade ${name} to a release that works with SDK 2, then accept this finding with an mcp-stateless-ignore comment.`,
    }),
    tooOld: (name: string, version: string): Wording => ({
      message: `This version of ${name} does not know a server of SDK 2.`,
      fix: `Upgrade ${name} to ${version} or later. Then run again.`,
    }),
    sharedVersion: (name: string): Wording => ({
      message: `The version of ${name} is not given in this package's own package.json, so other packages may depend on it.`,
      fix: `Declare ${name} in this package with a plain version. Then run again.`,
    }),
    heldToZod3: (name: string, other: string): Wording => ({
      message: `The release of ${name} that is on SDK 2 needs zod 4, and ${other} cannot be installed beside that.`,
      fix: `Upgrade ${other} to a release that takes zod 4. Then run again.`,
    }),
    noCounterpart: (name: string, what: string): Wording => ({
      message: `${what} of ${name} has no counterpart on SDK 2 that behaves the same.`,
      fix: 'Remove it, or replace it with code of your own. Then run again.',
    }),
    untraced: (name: string, what: string): Wording => ({
      message: `${name} cannot be moved to SDK 2, because the tool could not follow ${what}.`,
      fix: 'Write it out in place, as in the examples of docs/frameworks.md. Then run again.',
    }),
    needsConnection: (name: string, word: string): Wording => ({
      message: `${word} relies on a connection to the client, which ${name} on SDK 2 does not keep.`,
      fix: "Rewrite it with the SDK's inputRequired and the request's envelope, and upgrade by hand.",
    }),
    servesSse: (name: string, what: string): Wording => ({
      message: `This server also answers over HTTP+SSE, which ${name} on SDK 2 does not.`,
      fix: `If no client uses that transport any more, ${what}. Then run again.`,
    }),
    needsZod4: (name: string): Wording => ({
      message: `The release of ${name} that is on SDK 2 cannot read the schemas of zod 3.`,
      fix: 'Upgrade zod to version 4. Then run again.',
    }),
    pastPipeline: (what: string): Wording => ({
      message: `${what} applies to MCP requests today. Version 2 of @rekog/mcp-nest mounts its route past the application's own pipeline.`,
      fix: "Upgrade by hand, and mount the route as a controller with McpHttpControllerFor, as the framework's guide shows.",
    }),
    keepsState: (name: string, what: string): Wording => ({
      message: `${what} outlives a request today. On SDK 2, ${name} builds a server for each request.`,
      fix: 'Keep that data outside the server, in a module or a store. Then run again.',
    }),
  },
});

export const FRAMEWORK_ENTRY = defineRule({
  id: 'framework-entry',
  severity: 'blocker',
  summary: "A framework's server can neither move to SDK 2 nor take the bridge.",
  reasons: {
    noPlace: (name: string): Wording => ({
      message: `${name} connects this server itself, and the tool found no place for the bridge in front of it.`,
      fix: 'Make the edit that the other finding for this package names, or upgrade the framework by hand.',
    }),
    durableState: (what: string): Wording => ({
      message: `${what} needs the session's Durable Object, and a Worker has no one process in which the bridge could remember that session.`,
      fix: 'Keep the data in a binding, under the user or an id that the tool takes as an argument. Then run again.',
    }),
  },
});

export const STILL_2025 = defineRule({
  id: 'framework-keeps-2025',
  severity: 'warning',
  summary: 'A framework goes on serving 2025 clients in spite of --legacy reject.',
  reasons: {
    noOption: (name: string): Wording => ({
      message: `${name} decides which clients it serves, so 2025 clients are still answered.`,
      fix: 'Refuse requests without an Mcp-Method header in front of it, or leave them served.',
    }),
  },
});

export const UNKNOWN_SERVER = defineRule({
  id: 'unknown-server',
  severity: 'warning',
  summary: 'A package seems to hold an MCP server, but not in a form that the tool knows.',
  reasons: {
    dependency: (name: string): Wording => ({
      message: `This package uses ${name}, which the tool does not know. If that builds an MCP server, the server was not migrated.`,
      fix: `Look for a release of ${name} that supports 2026-07-28, and check the server with mcp-stateless verify.`,
    }),
    declared: {
      message: 'This package says that it is an MCP server, but the tool found none in it, so nothing was migrated.',
      fix: "Name the folder that holds the server's source, and check the server with mcp-stateless verify.",
    },
  },
});
