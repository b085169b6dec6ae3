import { defineConfig } from 'vitest/config';

const MINUTE_MS = 60_000;

export default defineConfig({
  test: {
    dir: 'test/lab/scenarios',
    include: ['**/*.lab.ts'],
    // A machine has one lab.
    fileParallelism: false,
    testTimeout: 30 * MINUTE_MS,
    hookTimeout: 20 * MINUTE_MS,
    reporters: ['verbose'],
    disableConsoleIntercept: true,
  },
});
