import {
  containersProblem,
  CONTROL_PLANE_CONTAINERS,
  type Container,
  type RkeImages,
} from '../../../domain/distributions/rke1/release.ts';
import type { Host } from '../../../domain/drivers/host.ts';
import type { Problem } from '../../../domain/proof/problem.ts';
import { componentsProblem } from '../../../domain/proof/proof.ts';
import type { Assignment } from '../../../domain/visit/visit.ts';
import { disrupt } from '../../etcd/disruption.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { diagnosed, FailFast } from '../../execution/fail-fast.ts';
import { jobFor } from '../../execution/jobs.ts';

/** Makes no API call, so it can roll back an API server that does not start. */
export async function replaceControlPlane(
  attempt: Attempt,
  assignment: Assignment,
  files: 'target' | 'snapshot',
): Promise<void> {
  const host = attempt.drivers.host(assignment.node);
  await disrupt(attempt, assignment, {
    what: "replacing the control plane's containers",
    job: jobFor(assignment, 'replace-control-plane', 'containers'),
    ask: (job) => host.containers.replaceControlPlane(job, files),
    isDown: async () => (await controlPlaneProblem(host)) !== undefined,
  });

  const version = files === 'target' ? assignment.nodePlan.kubeletTo : undefined;
  const failFast = new FailFast(assignment.spec);
  await attempt.until('node-failed', async () => failFast.watch(await controlPlaneProblem(host, version)));
}

async function controlPlaneProblem(host: Host, version?: string): Promise<Problem | undefined> {
  const own = (await host.containers.list()).filter(({ name }) => CONTROL_PLANE_CONTAINERS.includes(name));
  return (await problemWith(host, own)) ?? componentsProblem(await host.controlPlane.components(), version);
}

/** The containers' problem, if any, diagnosed from the log of the container at fault. */
export async function problemWith(
  host: Host,
  containers: Container[],
  images?: RkeImages,
): Promise<Problem | undefined> {
  const { subject, message } = containersProblem(containers, images) ?? {};
  if (message === undefined) return undefined;
  return subject ? diagnosed({ message }, await host.containers.recentLog(subject)) : { message };
}
