// What a node's runtime is really doing, read with none of belay's code.
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import { expect } from 'vitest';
import { type Lab, type LabNode, waitFor } from '../../lab.ts';
import { startCniAgent } from '../../workloads/daemon-sets.ts';
import { runningVersion } from './checks.ts';
import { deployWorkloads, setBudget } from './workloads.ts';

/** Pods that a drain leaves, on both networks. */
export async function deployNetwork(lab: Lab, failsUnder?: string) {
  await Promise.all([
    // With one worker, evicted pods have nowhere to go.
    deployWorkloads(lab).then(() => setBudget(lab, 0)),
    startCniAgent(lab, { failsUnder }),
  ]);
}

/** The OCI runtimes that the live containers were made by, as their monitors say. */
export async function ociRuntimesOn(node: LabNode) {
  const paths = await node.run(
    node.runtimeService === 'crio'
      ? "pgrep --list-full conmon | grep -Eo ' -r [^ ]+' | cut -c 5-"
      : 'for shim in $(pgrep containerd-shim); do path=$(cat /proc/$shim/cwd/runtime); echo "${path:-runc}"; done',
  );
  return [...new Set(paths.split('\n'))];
}

export async function expectRuntime(lab: Lab, node: LabNode, version: string, oci: RegExp) {
  expect(await runningVersion(node, node.runtimeService), node.name).toBe(version);
  expect((await lab.get<V1Node>('node', node.name)).status?.nodeInfo?.containerRuntimeVersion).toContain(
    version,
  );
  expect(await ociRuntimesOn(node), node.name).toEqual([expect.stringMatching(oci)]);
  await expectNoOrphan(lab, node);
}

/** Every process in a pod's cgroup belongs to a container that the API knows to be running, or is a sandbox. */
export async function expectNoOrphan(lab: Lab, node: LabNode) {
  await waitFor(`${node.name} to have no orphan`, async () => {
    const { items } = await lab.get<{ items: V1Pod[] }>(
      'pods',
      '-A',
      `--field-selector=spec.nodeName=${node.name}`,
    );
    const known = items
      .flatMap(({ status }) => status?.containerStatuses ?? [])
      .map((each) => each.containerID);
    const ids = await node.run(
      "{ grep -h kubepods /proc/[0-9]*/cgroup 2>/dev/null || true; } | grep -v conmon | grep -Eo '[0-9a-f]{64}' | sort -u",
    );
    const others = ids.split('\n').filter((id) => !known.some((each) => each?.endsWith(id)));
    // CRI-O needs no process for a sandbox, and containerd one.
    expect(others).toHaveLength(node.runtimeService === 'crio' ? 0 : items.length);
    return true;
  });
}

/** By the node's journal, in seconds: from the first line that matches one pattern to the last of another. */
export async function secondsBetween(node: LabNode, since: number, from: string, to: string) {
  const journal = (
    await node.run(`journalctl --output=short-unix --since=@${Math.floor(since / 1000)}`)
  ).split('\n');
  const first = journal.find((line) => new RegExp(from).test(line));
  const last = journal.findLast((line) => new RegExp(to).test(line));
  return Math.round(parseFloat(last ?? '') - parseFloat(first ?? ''));
}
