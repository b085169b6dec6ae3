import { describe, expect, it } from 'vitest';
import { BelayError, ERROR_KINDS } from '../../../src/domain/errors.ts';
import { Stage } from '../harness.ts';

/** Once the job of that step has ended on the node, belay is told this in place of its result, every time. */
function failAfter(stage: Stage, step: string, error: Error) {
  const w1 = stage.node('w1');
  const runJob = w1.runJob.bind(w1);
  w1.runJob = (job, durationMs, effect) => {
    if (job.step !== step) return runJob(job, durationMs, effect);
    runJob(job, durationMs, () => void (w1.kubelet = undefined));
    throw error;
  };
}

describe.each(['stop-kubelet', 'swap-runtime', 'start-kubelet', 'reboot'])('a failure in %s', (step) => {
  const kinds = step === 'swap-runtime' ? ERROR_KINDS : (['node-failed', 'blocked', 'undecided'] as const);
  it.each(kinds)('of the kind %s leaves the kubelet running', async (kind) => {
    const stage = new Stage({ workers: 1 });
    failAfter(stage, step, new BelayError(kind, 'it went wrong'));
    const upgrade = await stage.start({
      limit: ['w1'],
      to: undefined,
      runtime: { version: '2.1.4' },
      reboot: 'always',
      deadlinesMs: { unreachable: 200 },
    });
    await expect
      .poll(async () => (await upgrade.status()).nodes.find(({ name }) => name === 'w1')?.outcome, {
        timeout: 80_000,
      })
      .toMatchObject({ failure: { kind, message: expect.stringContaining('it went wrong') } });
    expect(stage.node('w1').kubelet).toMatchObject({ healthy: true });
  });
});

it('a node that cannot be reached is said to have a kubelet that may be stopped', async () => {
  const stage = new Stage({ workers: 1 });
  stage.node('w1').heldSteps.add('stop-kubelet');
  const upgrade = await stage.start({ deadlinesMs: { unreachable: 200 } });
  await stage.until('w1 stop-kubelet');
  stage.node('w1').unreachableUntilMs = Infinity;
  expect(await upgrade.haltsOn('w1')).toMatchObject({
    left: 'unproved',
    failure: {
      kind: 'unreachable',
      seen: [expect.stringMatching(/^its kubelet may still be stopped: .*link to w1/)],
    },
  });
});
