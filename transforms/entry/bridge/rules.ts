import { defineRule } from '../../../src/edit/rule.js';

export const NO_PLACE = defineRule({
  id: 'bridge-has-no-place',
  severity: 'blocker',
  summary: 'An entry point that cannot be rewritten gets its requests in a way that the bridge does not see.',
  page: 'basic/transports',
  reasons: {
    ownStreams: {
      message:
        "This transport is given streams of its own, and the bridge stands only on the process's stdin and stdout.",
      fix: 'Let it use process.stdin and process.stdout, or serve the streams with serveStdio(factory, { transport }).',
    },
    noHandler: {
      message: 'This transport takes a Request, and the handler that the platform calls with it was not found.',
      fix: 'Wrap that handler in bridgeFetch(handler), or export it as POST or as the fetch of the default export.',
    },
    adapter: (name: string) => ({
      message: `${name} calls the app without an HTTP server, so the bridge would never see a request.`,
      fix: 'Make the edit that the other finding names, so that the route is rewritten. A bridge also needs one lasting process.',
    }),
  },
});
