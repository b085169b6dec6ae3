import type { KubeadmSettings } from '../domain/cluster.ts';
import type { Assignment } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { finish, jobFor } from './jobs.ts';

/** Returns where the verified copy is, on the worker's machine. */
export async function snapshotEtcd(attempt: Attempt, assignment: Assignment): Promise<string> {
  const { etcd } = attempt.world.host(assignment.node);
  const job = jobFor(assignment, 'etcd-snapshot', 'etcdSnapshot');
  await finish(attempt, 'saving an etcd snapshot', job, () => etcd.saveSnapshot(job));
  attempt.note('copying the etcd snapshot off the node');
  return etcd.fetchSnapshot(job);
}

/** It asks the API nothing, so it can attach to a kubeadm that has the API server down. */
export async function runKubeadm(
  attempt: Attempt,
  assignment: Assignment,
  addons: KubeadmSettings['addons'],
): Promise<void> {
  const { node, profile, spec } = assignment;
  const { controlPlane } = attempt.world.host(node);
  const run = { ...spec.kubeadm, command: profile.kubeadm ?? 'node', version: profile.kubeletTo, addons };
  await finish(attempt, `kubeadm upgrade ${run.command}`, jobFor(assignment, 'kubeadm', 'kubeadm'), (job) =>
    controlPlane.upgrade(job, run),
  );
}
