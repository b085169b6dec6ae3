import { expect, it } from 'vitest';
import { client, eventually, FROM, Stage, TO } from '../harness.ts';

/** w2 has passed the gate, and is not yet cordoned. */
async function holdingSlot(stage: Stage, tuning = {}) {
  stage.node('w2').heldSteps.add('snapshot');
  const upgrade = await stage.start({ deadlinesMs: { gate: 5000, unreachable: 300 }, ...tuning });
  await stage.until('w2 snapshot');
  expect(stage.site.lease.reserved).toContain('w2');
  return upgrade;
}

it.each([
  ['was terminated', (_, upgrade) => client.workflow.getHandle(`${upgrade.id}/workers/w2`).terminate()],
  [
    'failed while the API was down',
    ({ site }: Stage) => (site.apiDownUntilMs = site.machine('w2').unreachableUntilMs = Infinity),
  ],
])('the place of a skipped node whose visit %s goes to the next', async (_, end) => {
  const stage = new Stage({ workers: 3 });
  const upgrade = await holdingSlot(stage);
  await end(stage, upgrade);
  await upgrade.haltsOn('w2');
  stage.site.apiDownUntilMs = stage.node('w2').unreachableUntilMs = 0;
  stage.node('w2').heldSteps.clear();
  stage.node('w2').hasEndedJobsBefore({ round: Infinity });
  await upgrade.signal('skip', 'w2');

  await eventually(async () => expect((await upgrade.status()).nodes.at(-1).state).toMatch(/done|failed/));
  expect(stage.versions).toEqual([TO, TO, FROM, TO]);
});

it('the place of a visit in flight stays its own', async () => {
  const stage = new Stage({ workers: 4 });
  stage.node('w3').heldSteps.add('snapshot');
  stage.node('w1').heldSteps.add('start-kubelet');
  const upgrade = await stage.start({ maxUnavailable: 2, deadlinesMs: { gate: 2000 } });
  await stage.until('w1 start-kubelet');
  stage.node('w2').heldSteps.add('snapshot');
  stage.node('w4').kubelet = undefined;
  stage.node('w1').heldSteps.clear();

  await eventually(async () => {
    const { nodes } = await upgrade.status();
    expect(nodes.find(({ state }) => state === 'failed')?.outcome.failure.message).toMatch(
      /about to be cordoned/,
    );
  });
  expect(stage.site.lease.reserved).toEqual([expect.stringMatching(/^w[23]$/)]);
  await upgrade.handle.terminate();
});
