import { MockActivityEnvironment } from '@temporalio/testing';
import { expect, it } from 'vitest';
import { createActivities } from '../../../src/activities/index.ts';

const VISITS = [{ index: 3, round: 1, workflowId: 'u/workers/w1' }];
const { reportsOfClosedVisits } = createActivities(() => undefined);

function environmentWith(handle: object) {
  const client = {
    withDeadline: (_, call) => call(),
    withAbortSignal: (_, call) => call(),
    workflow: { getHandle: () => handle },
  };
  return new MockActivityEnvironment({}, { client });
}

it('heartbeats while Temporal is slow to describe a visit', async () => {
  const describe = () =>
    new Promise((answer) => environment.once('heartbeat', () => answer({ status: { name: 'TERMINATED' } })));
  const environment = environmentWith({ describe });
  expect(await environment.run(reportsOfClosedVisits, VISITS)).toMatchObject([
    { index: 3, outcome: { left: 'unproved', failure: { message: 'its workflow was terminated' } } },
  ]);
});

it('takes a visit that was completed with no outcome for cut short', async () => {
  const handle = { describe: async () => ({ status: { name: 'COMPLETED' } }), result: async () => undefined };
  expect(await environmentWith(handle).run(reportsOfClosedVisits, VISITS)).toMatchObject([
    { outcome: { left: 'unproved', failure: { message: 'its workflow was ended by someone else' } } },
  ]);
});
