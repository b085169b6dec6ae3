// The least that a rollout could cost on Temporal: children that run empty activities.
import { executeChild, proxyActivities } from '@temporalio/workflow';

const ACTIVITIES_A_CHILD = 12;
const { nothing } = proxyActivities({ startToCloseTimeout: '1m' });

export async function bareChild() {
  for (let count = 0; count < ACTIVITIES_A_CHILD; count++) await nothing();
}

export async function bareParent(children: number, atOnce: number) {
  let started = 0;
  const lane = async () => {
    while (started++ < children) await executeChild(bareChild);
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
}
