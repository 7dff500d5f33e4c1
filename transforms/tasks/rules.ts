import { type Wording, defineRule } from '../../src/edit/rule.js';

export const TASKS = defineRule({
  id: 'sdk-tasks',
  severity: 'blocker',
  summary: 'The code uses the experimental tasks of 2025-11-25 in a way that cannot move to SDK 2.',
  page: 'changelog',
  rewriteOnly: true,
  reasons: {
    used: (what: string): Wording => ({
      message: `${what} belongs to the experimental tasks of 2025-11-25, which SDK 2 does not have.`,
      fix: 'Remove it, or rewrite it on the redesigned extension in @modelcontextprotocol/server/ext/tasks. Then run again.',
    }),
    notMoved: {
      message: 'This server has a task store of SDK 1, which SDK 2 does not take.',
      fix: 'Take the tasks change.',
    },
    untraced: (what: string): Wording => ({
      message: `The server's tasks cannot move to SDK 2, because the tool could not follow ${what}.`,
      fix: "Write the server's options and each call of server.experimental.tasks.registerToolTask out in place. Then run again.",
    }),
    relatedMessage: {
      message: 'This message is sent as part of a task, and not by a plain call of sendRequest or elicitInput.',
      fix: 'Ask with extra.sendRequest(request, schema, { relatedTask }), and report progress with updateTaskStatus. Then run again.',
    },
    listsTasks: {
      message: "This lists a client's tasks. A 2026 client has no session to tell its tasks from those of others.",
      fix: 'Take the ids of the tasks as arguments. Then run again.',
    },
    clearedWithSession: {
      message: 'This store is cleared with its server, and a server for a 2026 client lasts for one request.',
      fix: 'Make one store for the process, and let its tasks expire. Then run again.',
    },
  },
});
