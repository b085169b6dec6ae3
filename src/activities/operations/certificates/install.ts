import { BelayError } from '../../../domain/errors.ts';
import { podName } from '../../../domain/drain/drain.ts';
import { ownMemberProblem } from '../../../domain/etcd/members.ts';
import { listSome } from '../../../domain/format.ts';
import type { Drafted } from '../../../domain/operations/certificates/steps.ts';
import { requireStep } from '../../../domain/plan/node-plan.ts';
import { certificatesProblem } from '../../../domain/proof/certificates.ts';
import type { Problem } from '../../../domain/proof/problem.ts';
import { componentsProblem, kubeletProblem } from '../../../domain/proof/proof.ts';
import type { Assignment } from '../../../domain/visit/visit.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { diagnosed } from '../../execution/fail-fast.ts';
import { finish, jobFor } from '../../execution/jobs.ts';
import { draftOf } from './issue.ts';

type Files = 'target' | 'snapshot';

/** It restarts no etcd member, so it needs no check of the quorum. */
export async function installCertificates(
  attempt: Attempt,
  assignment: Assignment,
  files: Files,
): Promise<void> {
  const { pki } = attempt.drivers.host(assignment.node);
  const { restarts } = requireStep(assignment.nodePlan, 'install-certificates');
  await finish(
    attempt,
    'installing the certificates',
    jobFor(assignment, 'install-certificates', 'certificates'),
    (job) => pki.install(job, draftOf(assignment), files, restarts),
  );
}

/** Asks only the machine, so it works with a kubeconfig that has expired. */
export async function proveCertificates(
  attempt: Attempt,
  assignment: Assignment,
  drafted: Drafted,
  files: Files,
): Promise<void> {
  const host = attempt.drivers.host(assignment.node);
  const { restarts } = requireStep(assignment.nodePlan, 'install-certificates');

  async function servicesProblem(hasMember: boolean): Promise<Problem | undefined> {
    const againstKubelet =
      restarts.includes('kubelet') && kubeletProblem(await host.kubelet.inspect(), undefined);
    if (againstKubelet) return diagnosed(againstKubelet, await host.kubelet.recentLog());
    const againstMember = hasMember && ownMemberProblem(await host.etcd.members(), undefined);
    if (againstMember) return againstMember;
    if (!restarts.includes('control-plane')) return undefined;
    const stale = await host.pki.staleComponents();
    if (stale.length > 0) return { message: `${listSome(stale)} not running with the new kubeconfig` };
    return componentsProblem(await host.controlPlane.components());
  }

  await attempt.until('node-failed', async () => {
    const pki = await host.pki.read();
    const problem =
      (await servicesProblem(pki.etcdAuthorities.length > 0)) ??
      certificatesProblem(pki, drafted, files === 'snapshot');
    if (problem) return problem;
    const [refused] = await host.pki.tryKubeconfigs(drafted.kubeconfigs);
    if (refused?.isUnanswered)
      throw new BelayError('unreachable', `the API gives the node no answer: ${refused.reason}`);
    return refused && { message: `${refused.path} does not work`, seen: [refused.reason] };
  });
}

/** The proof then waits for their replacements. */
export async function restartPods(attempt: Attempt, { node }: Assignment): Promise<void> {
  const { pods } = attempt.drivers.cluster;
  const old = (await pods.onNode(node.name)).filter(({ controller }) => controller?.kind === 'DaemonSet');
  await attempt.confirmCurrent();
  await attempt.until('blocked', async () => {
    const left = (await pods.onNode(node.name)).filter(({ uid }) => old.some((pod) => pod.uid === uid));
    const answers = await Promise.all(
      left.filter(({ terminating }) => !terminating).map((pod) => pods.delete(pod)),
    );
    const seen = answers.flatMap((answer) => ('reason' in answer ? answer.reason : []));
    return left.length > 0 ? { message: `${listSome(left.map(podName))} not gone yet`, seen } : undefined;
  });
}
