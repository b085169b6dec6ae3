// Adds up the vitest reports in a folder, and prints `N passed, N failed`.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const [folder] = process.argv.slice(2);
const reports = readdirSync(folder).filter((name) => name.endsWith('.report.json'));
const files = reports.flatMap((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')).testResults);

let passed = 0;
let failed = 0;
for (const { status, assertionResults: tests } of files) {
  const failures = tests.filter((test) => test.status === 'failed').length;
  passed += tests.filter((test) => test.status === 'passed').length;
  // A file that cannot load, or whose hook throws, fails with no failed test.
  failed += Math.max(failures, status === 'failed' ? 1 : 0);
}

console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
