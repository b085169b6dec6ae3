import { defineConfig } from 'vitest/config';

// These act as two more accounts of the machine. That needs root, which is why `npm test` leaves them out.
export default defineConfig({
  test: {
    include: ['test/**/*.accounts.ts'],
    globalSetup: ['test/support/temporal-setup.ts'],
    testTimeout: 240_000,
    hookTimeout: 90_000,
  },
});
