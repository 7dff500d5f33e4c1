// A blocker here that is `rewriteOnly` leaves its package on SDK 1, where the bridge serves 2026 clients.
import { type Wording, defineRule } from '../../src/edit/rule.js';

export const STILL_SDK_1 = defineRule({
  id: 'sdk-v1',
  severity: 'blocker',
  summary: 'The move to SDK 2 was left out.',
  reasons: {
    skipped: {
      message: 'This package still uses @modelcontextprotocol/sdk 1.x, which cannot speak 2026-07-28.',
      fix: 'Take the sdk-v2 change.',
    },
  },
});

export const REMOVED = defineRule({
  id: 'sdk-removed',
  severity: 'blocker',
  summary: 'The code imports something that SDK 2 does not have.',
  rewriteOnly: true,
  reasons: {
    imported: (name: string): Wording => ({
      message: `${name} has no counterpart in SDK 2.`,
      fix: 'Replace it with code of your own, or with a part of the SDK that remains. Then run again.',
    }),
  },
});

export const PRIVATE = defineRule({
  id: 'sdk-private',
  severity: 'blocker',
  summary: 'The code uses a private member of SDK 1.',
  rewriteOnly: true,
  reasons: {
    used: (name: string): Wording => ({
      message: `${name} is private to SDK 1. In SDK 2 it is missing or behaves differently.`,
      fix: 'Keep your own record of what you register, or go through a client on an InMemoryTransport. Then run again.',
    }),
  },
});

export const UNTRACED = defineRule({
  id: 'sdk-untraced',
  severity: 'blocker',
  summary: 'A use of SDK 1 must change, and has no rewrite that is sure to keep its behaviour.',
  rewriteOnly: true,
  reasons: {
    contextWrite: (member: string): Wording => ({
      message: `This sets ${member} on the context, which SDK 2 keeps elsewhere.`,
      fix: 'Pass the value as an argument of its own.',
    }),
    contextRest: {
      message: 'This gathers members of the context, most of which have moved.',
      fix: 'Name each member that you need.',
    },
    contextUnregistered: (member: string): Wording => ({
      message: `This looks like a handler's context, whose ${member} has moved, but no registration could be traced to it.`,
      fix: 'Declare its type as RequestHandlerExtra, or register the handler directly.',
    }),
    oauthClass: {
      message: 'The OAuth client of SDK 2 throws one class, OAuthError, so this test would never match.',
      fix: "Compare the error's code instead.",
    },
    callToolArguments: {
      message: "SDK 2's callTool() takes its options where the result's schema was, and these arguments may hold both.",
      fix: 'Write the call as callTool(params, undefined, options).',
    },
    codePattern: (name: string): Wording => ({
      message: `${name} has left the enum that this takes it from.`,
      fix: `Write ErrorCode.${name} where the code is used.`,
    }),
    authProvider: {
      message:
        "SDK 2's router would advertise an iss parameter that this provider may not send, and the provider could not be traced.",
      fix: 'Write the options as an object in the call.',
    },
    handlerHook: (name: string): Wording => ({
      message: `This wraps or passes on ${name}(), which in SDK 2 is given the name of a method where it was given a schema.`,
      fix: 'Wrap the handlers where they are registered.',
    }),
    fallback: {
      message:
        "SDK 2's McpServer answers for each capability that it is built with, so those requests would not get here.",
      fix: 'Declare the capabilities with server.registerCapabilities() after the server is built.',
    },
    ownParam: (key: string): Wording => ({
      message: `${key} is no key of this request in the protocol, and SDK 2 would drop it before the handler runs.`,
      fix: 'Have clients send it in arguments or in _meta, or stop reading it.',
    }),
    protocolVersions: {
      message:
        'This knows only older versions of the protocol. SDK 2 would agree to 2025-11-25, which it may then refuse.',
      fix: "Add '2025-11-25' here.",
    },
    ownProtocol: {
      message: "This builds on the SDK's Protocol class, whose type parameters and abstract members have changed.",
      fix: 'Use a Server or a Client, with handlers for methods of your own.',
    },
    jsonSchema: {
      message: 'This is JSON Schema where the SDK expects zod. SDK 1 made the best of it, and SDK 2 refuses to start.',
      fix: 'Write the schema with zod.',
    },
    sharedHandler: {
      message:
        'This handler gets its context from the SDK, whose members have moved, and from callers that pass the old ones.',
      fix: 'Register a function that calls this one with the context.',
    },
    urlImport: { message: 'This imports SDK 1 by a URL.', fix: 'Import it by its package name.' },
    wholeModule: {
      message: 'This module of SDK 1 is used as a whole, and its exports are now in several places.',
      fix: 'Import the names that you need, one by one.',
    },
    unknownReceiver: (name: string, register: string): Wording => ({
      message: `This looks like ${name}() of SDK 1, on an object that could not be traced.`,
      fix: `Declare the object's type as McpServer, or use ${register}(name, config, callback) here.`,
    }),
    methodAsValue: (name: string, register: string): Wording => ({
      message: `${name}() is gone, and here it is passed on or replaced.`,
      fix: `Use ${register}(name, config, callback) here.`,
    }),
    methodInType: (name: string): Wording => ({
      message: `This type describes ${name}() of SDK 1.`,
      fix: 'Use McpServer, or a Pick of it, in its place.',
    }),
    spreadArguments: (name: string, register: string): Wording => ({
      message: `The arguments of this ${name}() are spread from a list.`,
      fix: `Call ${register}() here.`,
    }),
    nameClash: (name: string, register: string): Wording => ({
      message: `${name}() becomes ${register}(), but this class has a method of that name.`,
      fix: 'Rename the method.',
    }),
    override: (name: string): Wording => ({
      message: `This overrides ${name}(), whose parameters have changed.`,
      fix: 'Wrap the handlers where they are registered, or give the method another name.',
    }),
    requestInfoRead: {
      message: 'A transport now passes a web Request as `request`, in place of `requestInfo`.',
      fix: 'Read the headers before the transport gets the request.',
    },
    requestInfoGiven: {
      message: 'SDK 2 ignores `requestInfo` from a transport.',
      fix: 'Pass a web Request as `request` too.',
    },
  },
});

export const DEPENDENCY = defineRule({
  id: 'sdk-dependency',
  severity: 'blocker',
  summary: 'A dependency makes the server or the client, with its own SDK 1.',
  rewriteOnly: true,
  reasons: {
    makes: (name: string): Wording => ({
      message: `This comes from ${name}, which builds it with its own copy of the SDK. Objects of SDK 1 and SDK 2 do not mix.`,
      fix: `Upgrade ${name} to a release on SDK 2, then accept this finding with // mcp-stateless-ignore sdk-dependency.`,
    }),
  },
});

export const PINNED = defineRule({
  id: 'sdk-pinned',
  severity: 'blocker',
  summary: 'A dependency asks for a version of SDK 2 that the migrated server cannot use.',
  rewriteOnly: true,
  reasons: {
    override: (range: string): Wording => ({
      message: `An override forces a version of @modelcontextprotocol/server outside ${range}, which the support modules need.`,
      fix: `Remove the override, or make it ${range}. Then run again.`,
    }),
    peer: (name: string, range: string): Wording => ({
      message: `${name} asks for another version of @modelcontextprotocol/server than ${range}, so the install would fail.`,
      fix: `Upgrade or remove ${name}, or add an override of @modelcontextprotocol/server to package.json. Then run again.`,
    }),
  },
});

export const ZOD = defineRule({
  id: 'sdk-zod',
  severity: 'blocker',
  summary: "The project's zod 3 would meet the zod 4 of SDK 2.",
  rewriteOnly: true,
  reasons: {
    override: {
      message: 'This override forces an older zod on every package, and SDK 2 needs its own zod 4.2 or later.',
      fix: 'Remove the override, or limit it to the packages that need it. Your own code can stay on zod 3.',
    },
    mixed: {
      message: "This combines a schema of the SDK, which is now written in zod 4, with the project's zod 3.",
      fix: "Build this schema with zod 4, or check the SDK's part separately.",
    },
  },
});

const leftOut = (other: string): Wording => ({
  message: `This file shares SDK objects with ${other}, which is left out of this run and would stay on SDK 1.`,
  fix: 'Migrate both files together: name both, and ignore neither.',
});

export const SPLIT = defineRule({
  id: 'sdk-split',
  severity: 'blocker',
  summary: 'Only some of the files that share SDK objects are part of this run.',
  rewriteOnly: true,
  reasons: { leftOut },
});

export const KEPT = defineRule({
  id: 'sdk-kept',
  severity: 'warning',
  summary: 'Something still needs SDK 1, which stays installed beside SDK 2.',
  reasons: {
    needed: (name: string): Wording => ({
      message: `${name} needs SDK 1, so that package stays installed beside SDK 2.`,
      fix: 'Replace or upgrade it, then remove @modelcontextprotocol/sdk from package.json.',
    }),
    script: ({ message, fix }: Wording): Wording => ({
      message: `${message} So this script stays on SDK 1, which stays installed beside SDK 2.`,
      fix,
    }),
  },
});

export const REVIEW = defineRule({
  id: 'sdk-review',
  severity: 'warning',
  summary: 'Some code, mostly a test, may need an edit for SDK 2.',
  reasons: {
    testLeftOut: leftOut,
    stillPrivate: (name: string): Wording => ({
      message: `${name} is private to the SDK. This use works as before in SDK 2.6, but may not in a later version.`,
      fix: 'Keep your own record of what you register, or go through a client on an InMemoryTransport.',
    }),
    allPages: (name: string, method: string): Wording => ({
      message: `Without a cursor, ${name}() of SDK 2 fetches every page, and throws after 64. A test or a subclass replaces it, so it was left.`,
      fix: `For one page, call request({ method: '${method}', params }).`,
    }),
    messagePrefix: {
      message: 'SDK 2 no longer puts "MCP error <code>: " before a message.',
      fix: "Compare the error's code.",
    },
    spy: {
      message: 'This spies on a method that SDK 2 does not have.',
      fix: 'Spy on its register… counterpart, which takes a name, a configuration and a callback.',
    },
    inspectedSchema: {
      message: 'This test looks into a registered schema of zod 3, which is now wrapped by fromZod3().',
      fix: 'Read its fields from the shape of the wrapper, as in config.inputSchema.shape.',
    },
    mockMerged: {
      message: 'This mock and another now stand for one module of SDK 2, and only the other is kept.',
      fix: 'Add what this one replaced to the other.',
    },
    mockWidened: {
      message: 'This now mocks the whole package, with its error classes.',
      fix: 'Give it a factory that spreads the original and replaces one export.',
    },
    fileNamed: { message: 'This text names a file of SDK 1.', fix: 'Name the SDK 2 package instead.' },
  },
});
