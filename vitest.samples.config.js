import { defineConfig } from 'vitest/config';

// Checks against files that are no part of the repository, which is why `npm test` leaves them out.
export default defineConfig({
  test: { include: ['test/**/*.samples.ts'], testTimeout: 90_000 },
});
