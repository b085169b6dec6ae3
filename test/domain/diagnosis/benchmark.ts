// Pipes generated logs through the built `belay diagnose`, and prints its time and peak memory.
// Usage: npm run build && npx tsx test/domain/diagnosis/benchmark.ts [MEGABYTES]
import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { CRUN_KILL, OLD_FLAG } from './logs.ts';
import { cutAt, journal, klog } from './wrappings.ts';

const bytes = Number(process.argv[2] ?? 1000) * 1e6;
const REPORT_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

const routine = journal(
  Array.from({ length: 500 }, (_, pod) =>
    pod % 20 === 0
      ? klog([`probe of "ledger-${pod}": connection refused`]).join('')
      : `I0304 09:15:02.120044      88 kubelet.go:2447] "SyncLoop (PLEG): event for pod" pod="bank/ledger-${pod}" type="ContainerStarted"`,
  ),
);

const LOGS = {
  journal: `${routine.join('\n')}\n`,
  'wrapped at 80': `${cutAt(80)(routine).join('\n')}\n`,
  'one line': `${routine.join(' ')} `,
  'all failures': `${journal([CRUN_KILL]).join('')}\n`.repeat(200),
};

/** It ends in a failure, whose finding shows that all of it was read. */
function* repeated(block: Buffer) {
  for (let sent = 0; sent < bytes; sent += block.length) yield block;
  yield journal([OLD_FLAG]).join('');
}

for (const [name, block] of Object.entries(LOGS)) {
  const startMs = performance.now();
  const belay = spawn(process.execPath, ['--import', REPORT_USAGE, 'dist/client/main.js', 'diagnose']);
  const [report, usage] = await Promise.all([
    text(belay.stdout),
    text(belay.stderr),
    pipeline(repeated(Buffer.from(block)), belay.stdin),
  ]);
  if (!report.includes('flag-removed')) throw new Error(`${name}: the last line was missed\n${usage}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage) as NodeJS.ResourceUsage;
  const wall = ((performance.now() - startMs) / 1000).toFixed(1);
  const cpu = ((userCPUTime + systemCPUTime) / 1e6).toFixed(1);
  console.log(`${name}: ${wall} s, ${cpu} s of CPU, ${Math.round((maxRSS * 1024) / 1e6)} MB at most`);
}
