import { defineConfig } from 'vitest/config';

// These need Chromium on PATH, which is why `npm test` leaves them out.
export default defineConfig({
  test: {
    include: ['test/**/*.browser.ts'],
    globalSetup: ['test/support/temporal-setup.ts'],
    testTimeout: 300_000,
    hookTimeout: 90_000,
  },
});
