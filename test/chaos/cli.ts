// npm run chaos -- --help
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Option, program } from 'commander';
import pLimit from 'p-limit';
import { integerIn } from '../../src/client/flags.ts';
import { Arena } from './arena.ts';
import { CALM, MAINTENANCE, storyOf } from './faults.ts';
import { SABOTAGES } from './sabotage.ts';
import { Trial } from './trial.ts';

const flags = program
  .option('--seed <number>', 'the first seed', integerIn(0, 2 ** 31), 1)
  .option('--runs <count>', 'how many seeds, counting up', integerIn(1, 100_000), 1)
  .option('--at-once <count>', 'how many share the server and the workers', integerIn(1, 100), 8)
  .addOption(new Option('--operation <name>', 'in place of an upgrade').choices(Object.keys(MAINTENANCE)))
  .option(
    '--boundaries',
    'in place of seeds: kill the worker at the end of every step, a rollback among them',
  )
  .option('--sabotage', 'in place of seeds: break belay in several ways, and see that each is caught')
  .parse()
  .opts();

const counts = { passed: 0, failed: 0 };
const atStake = { quorum: 0, budget: 0 };
const struck = new Map<string, number>();
let logs: string;

/** `breaks` is the promise that is meant to be broken. */
async function judge(trial: Trial, breaks?: string) {
  const ending = await trial.run().catch((error) => error);
  const passed = breaks ? ending.promise === breaks : typeof ending === 'string';
  counts[passed ? 'passed' : 'failed'] += 1;
  atStake.quorum += Number(trial.checkers.wasQuorumAtStake);
  atStake.budget += Number(trial.workload.refusals > 0);
  for (const kind of trial.injector.struck) struck.set(kind, (struck.get(kind) ?? 0) + 1);
  console.log(`${passed ? 'ok    ' : 'FAILED'} ${trial.id}: ${ending.message ?? ending}`);
  if (passed) return;
  const file = join((logs ??= mkdtempSync(join(tmpdir(), 'belay-chaos-logs-'))), `${trial.id}.log`);
  writeFileSync(file, [...trial.log, ending.stack ?? ending, ''].join('\n'));
  console.log(`       ${file}`);
}

async function inArena(sabotage: string | undefined, work: (arena: Arena) => Promise<unknown>) {
  const arena = await Arena.open(sabotage);
  await work(arena).finally(() => arena.close());
}

if (flags.sabotage) {
  for (const [name, { story, breaks }] of Object.entries(SABOTAGES))
    await inArena(name, (arena) => judge(new Trial(arena, name, { ...CALM, ...story }), breaks));
} else if (flags.boundaries) {
  const faults = [{ kind: 'bad kubelet', activity: 1, call: 0, node: 'w1', ms: 0 } as const];
  await inArena(undefined, (arena) => {
    const trial = new Trial(arena, 'boundaries', { ...CALM, workers: 1, changesRuntime: true, faults });
    return judge(Object.assign(trial, { killsAtEveryBoundary: true }));
  });
} else {
  const seeds = Array.from({ length: flags.runs }, (_, index) => flags.seed + index);
  await inArena(undefined, (arena) =>
    pLimit(flags.atOnce).map(seeds, (seed) =>
      judge(new Trial(arena, `seed-${seed}`, storyOf(seed, flags.operation))),
    ),
  );
}
console.log([...struck].map(([kind, times]) => `${kind}: ${times}`).join(', '));
console.log(
  `the quorum was at stake in ${atStake.quorum}, and the budget refused an eviction in ${atStake.budget}`,
);
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exitCode = counts.failed > 0 ? 1 : 0;
