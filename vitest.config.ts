import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    // Most tests plan with the build, as users do. Node loads and runs it several times as fast as Vite does the source.
    server: { deps: { external: [/\/dist\//] } },
    env: { MCP_STATELESS_DEBUG: '1' },
  },
});
