import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/temporal-setup.ts'],
    // Most of the time goes to waiting for Temporal, so this pays even on two cores.
    maxWorkers: 3,
    // Generous, because these only end a test that hangs, and many start real processes on a busy machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});
