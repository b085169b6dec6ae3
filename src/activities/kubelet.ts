import type { FileSet } from '../domain/host.ts';
import type { Assignment } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { finish, jobFor } from './jobs.ts';

export async function stopKubelet(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { kubelet } = attempt.world.host(assignment.node);
  await finish(attempt, 'stopping the kubelet', jobFor(assignment, 'stop-kubelet', 'stopKubelet'), (job) =>
    kubelet.stop(job, assignment.spec.deadlinesMs.guard),
  );
}

export async function startKubelet(attempt: Attempt, assignment: Assignment, files: FileSet): Promise<void> {
  const { kubelet } = attempt.world.host(assignment.node);
  // Where Kubernetes stays as it is, there is nothing new to install.
  const installed = files === 'target' && !assignment.profile.kubeadm ? 'current' : files;
  await finish(attempt, 'starting the kubelet', jobFor(assignment, 'start-kubelet', 'startKubelet'), (job) =>
    kubelet.start(job, installed),
  );
}
