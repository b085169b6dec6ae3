import type { Host } from '../domain/host.ts';
import { componentsObjection } from '../domain/proof.ts';
import {
  containersObjection,
  CONTROL_PLANE_CONTAINERS,
  type Container,
  type RkeImages,
} from '../domain/rke/release.ts';
import type { Assignment } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { disrupt } from './disruption.ts';
import { jobFor } from './jobs.ts';
import { diagnosed, Sentinel } from './sentinel.ts';
import type { Objection } from '../domain/proof/problem.ts';

/** It asks the API nothing, so it can take back an API server that does not start. */
export async function replaceControlPlane(
  attempt: Attempt,
  assignment: Assignment,
  files: 'target' | 'snapshot',
): Promise<void> {
  const host = attempt.world.host(assignment.node);
  await disrupt(attempt, assignment, {
    what: "replacing the control plane's containers",
    job: jobFor(assignment, 'replace-control-plane', 'containers'),
    ask: (job) => host.containers.replaceControlPlane(job, files),
    isDown: async () => (await controlPlaneObjection(host)) !== undefined,
  });

  const version = files === 'target' ? assignment.profile.kubeletTo : undefined;
  const sentinel = new Sentinel(assignment.spec);
  await attempt.until('node-failed', async () => sentinel.watch(await controlPlaneObjection(host, version)));
}

async function controlPlaneObjection(host: Host, version?: string): Promise<Objection | undefined> {
  const own = (await host.containers.list()).filter(({ name }) => CONTROL_PLANE_CONTAINERS.includes(name));
  return (await objectionTo(host, own)) ?? componentsObjection(await host.controlPlane.components(), version);
}

/** With the log of the container that it is about. */
export async function objectionTo(
  host: Host,
  containers: Container[],
  images?: RkeImages,
): Promise<Objection | undefined> {
  const { subject, message } = containersObjection(containers, images) ?? {};
  if (message === undefined) return undefined;
  return subject ? diagnosed({ message }, await host.containers.recentLog(subject)) : { message };
}
