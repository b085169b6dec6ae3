import { afterEach, expect, it, vi } from 'vitest';
import { examineCluster } from '../../../src/activities/operations/repair/plan.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { Stage } from '../../workflows/harness.ts';

afterEach(() => void vi.restoreAllMocks());

/** On a clock that gains 5 s with each look at the node's pods. */
async function doctorFinds(startSeconds: number, stopSeconds: number, slowness: () => Promise<number>) {
  const drivers = simulatedDrivers(new Stage({ workers: 0 }).site)(new AbortController().signal);
  const { cluster, host } = drivers;
  const { onNode } = cluster.pods;
  let [seconds, stoppedAt, running] = [0, undefined, []];
  vi.spyOn(performance, 'now').mockImplementation(() => seconds * 1000);
  drivers.host = (node) => ({ ...host(node), machine: { ...host(node).machine, slowness } });
  cluster.probePods.stop = async () => void (stoppedAt = seconds);
  cluster.pods.onNode = async (name) => {
    seconds += 5;
    if (stoppedAt !== undefined) return seconds - stoppedAt < stopSeconds ? running : [];
    running = await onNode(name);
    return running.map((pod) => ({ ...pod, ready: seconds >= startSeconds }));
  };
  const options = { takeOver: false, onProgress: () => undefined };
  const { findings } = await examineCluster(drivers, { ...DEFAULT_SPEC, pollIntervalMs: 1 }, options);
  return findings.map(({ id }) => id);
}

it.each([
  ['start in 40 s and stop in 40 s more', 40, 40, 1, []],
  ['start in 2 minutes on a slow node', 120, 5, 3, []],
  ['start in 2 minutes on a prompt node', 120, 5, 1, ['pods-cannot-start']],
  ['never stop on a slow node', 5, Infinity, 4, ['pods-cannot-start']],
])("doctor's probe pods %s", async (_, startSeconds, stopSeconds, slowness, expected) => {
  expect(await doctorFinds(startSeconds, stopSeconds, async () => slowness)).toEqual(expected);
});

it('doctor blames nothing on a node that is too slow to be judged', async () => {
  const tooSlow = () => Promise.reject(new BelayError('unreachable', 'too slow'));
  expect(await doctorFinds(Infinity, 5, tooSlow)).toEqual(['check-not-run']);
});
