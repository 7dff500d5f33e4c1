import type { Rule } from '../../src/edit/report.js';

export const STILL_SDK_1: Rule = {
  rule: 'sdk-v1',
  severity: 'blocker',
  message: 'This package still uses @modelcontextprotocol/sdk 1.x, which cannot speak 2026-07-28.',
  fix: 'Take the sdk-v2 change.',
};

export function tasks(what: string): Rule {
  return {
    rule: 'sdk-tasks',
    severity: 'blocker',
    message: `${what} belongs to the experimental tasks of 2025-11-25, which SDK 2 does not have.`,
    fix: 'Remove it, or rewrite it on the redesigned extension in @modelcontextprotocol/server/ext/tasks. Then run again.',
    page: 'changelog',
  };
}

export function removed(name: string): Rule {
  return {
    rule: 'sdk-removed',
    severity: 'blocker',
    message: `${name} has no counterpart in SDK 2.`,
    fix: 'Replace it with code of your own, or with a part of the SDK that remains. Then run again.',
  };
}

export function privateField(name: string): Rule {
  return {
    rule: 'sdk-private',
    severity: 'blocker',
    message: `${name} is private to SDK 1. In SDK 2 it is missing or behaves differently.`,
    fix: 'Keep your own record of what you register, or go through a client on an InMemoryTransport. Then run again.',
  };
}

export function untraced(message: string, fix: string): Rule {
  return { rule: 'sdk-untraced', severity: 'blocker', message, fix };
}

export function framework(name: string, fix: string): Rule {
  return {
    rule: 'sdk-framework',
    severity: 'blocker',
    message: `${name} builds or drives this server with SDK 1, so the server cannot move before it does.`,
    fix,
  };
}

export function pinned(name: string, range: string): Rule {
  return {
    rule: 'sdk-pinned',
    severity: 'blocker',
    message: `${name} asks for another version of @modelcontextprotocol/server than ${range}, so the install would fail.`,
    fix: `Upgrade or remove ${name}, or add an override of @modelcontextprotocol/server to package.json. Then run again.`,
  };
}

export function kept(name: string): Rule {
  return {
    rule: 'sdk-kept',
    severity: 'warning',
    message: `${name} needs SDK 1, so that package stays installed beside SDK 2.`,
    fix: 'Replace or upgrade it, then remove @modelcontextprotocol/sdk from package.json.',
  };
}

export function review(message: string, fix: string): Rule {
  return { rule: 'sdk-review', severity: 'warning', message, fix };
}

export const ZOD_OVERRIDE: Rule = {
  rule: 'sdk-zod',
  severity: 'blocker',
  message: 'This override forces zod 3 on every package, and SDK 2 needs its own zod 4.2 or later.',
  fix: 'Remove the override, or limit it to the packages that need it. Your own code can stay on zod 3.',
};

export const MIXED_ZOD: Rule = {
  rule: 'sdk-zod',
  severity: 'blocker',
  message: "This combines a schema of the SDK, which is now written in zod 4, with the project's zod 3.",
  fix: "Build this schema with zod 4, or check the SDK's part separately.",
};

export function split(other: string): Rule {
  return {
    rule: 'sdk-split',
    severity: 'blocker',
    message: `This file shares SDK objects with ${other}, which is left out of this run and would stay on SDK 1.`,
    fix: 'Migrate both files together: name both, and ignore neither.',
  };
}

/** What 2025 clients notice of SDK 2 itself. */
export const SERVER_NOTES = [
  'An unknown or disabled tool is now error -32602, not a result with isError. A missing resource is -32602 too.',
  'Error messages lose the "MCP error <code>: " prefix, and validation errors are worded differently.',
  'A result that has only structured content gains a text block. SDK 2 needs Node.js 20 or later.',
];

export const ORIGIN_NOTE =
  'On localhost, createMcpExpressApp() now also refuses a foreign Origin. List others in allowedOrigins.';

export const CLIENT_NOTE =
  'Client code moves too, and still speaks 2025-11-25. Its list calls now fetch every page, and calling an unknown tool on an SDK 2 server rejects.';
