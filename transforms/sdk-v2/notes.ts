/** What 2025 clients notice of SDK 2 itself. */
export const SERVER_NOTES = [
  'An unknown or disabled tool is now error -32602, not a result with isError. A missing resource is -32602 too.',
  'Error messages lose the "MCP error <code>: " prefix, and validation errors are worded differently.',
  'A result that has only structured content gains a text block. SDK 2 needs Node.js 20 or later.',
];

export const ORIGIN_NOTE =
  'On localhost, createMcpExpressApp() now also refuses a foreign Origin. List others in allowedOrigins.';

export const CLIENT_NOTE =
  'Client code moves too. A listTools() that does no paging now fetches every page, and calling an unknown tool on an SDK 2 server rejects.';

export const LIMIT_NOTE =
  'Your SDK 1 read a request body of any size, and SDK 2 stops at 4 MiB. maxRequestBodySize keeps it so; lower it to what your tools need.';

export const LOOSE_TYPES_NOTE =
  "Before 1.23, the SDK's types let any key be written or read. Keys of your own in a message may now need a type; `try` lists them.";
