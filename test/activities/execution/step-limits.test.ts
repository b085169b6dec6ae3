import { MockActivityEnvironment } from '@temporalio/testing';
import { expect, it } from 'vitest';
import { activity } from '../../../src/activities/execution/wrapper.ts';
import { DEFAULT_SPEC, MAX_EXTENSIONS } from '../../../src/domain/spec.ts';
import { client, Stage } from '../../workflows/harness.ts';

it.each(['EMFILE', 'ENOSPC', 'EIO'])("%s on the operator's machine is no verdict on a node", async (code) => {
  const work = () => Promise.reject(Object.assign(new Error(code), { code, path: '/state/file' }));
  const environment = new MockActivityEnvironment({
    currentAttemptScheduledTimestampMs: Date.now() + 60_000,
  });
  const step = activity(() => undefined, 'kubeadm', work);
  await expect(environment.run(step, { upgradeId: 'u', spec: DEFAULT_SPEC })).rejects.toMatchObject({
    type: 'undecided',
    message: expect.stringMatching(/^cannot use \/state\/file: /),
  });
});

it('Temporal gives a drain the time that restarting its clock may take', async () => {
  const upgrade = await new Stage({ workers: 0 }).start();
  await upgrade.ending();
  const { events } = await client.workflow.getHandle(`${upgrade.id}/control-plane/cp1`).fetchHistory();
  const drain = events
    .map((event) => event.activityTaskScheduledEventAttributes)
    .find((scheduled) => scheduled?.activityType.name === 'drain');
  expect(Number(drain.startToCloseTimeout.seconds) * 1000).toBeGreaterThan(
    MAX_EXTENSIONS * DEFAULT_SPEC.deadlinesMs.drain,
  );
});
