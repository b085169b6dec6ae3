import { BelayError } from '../../domain/errors.ts';
import type { Edit } from '../../domain/visit/remedies.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import { disrupt } from '../etcd/disruption.ts';
import type { Attempt } from '../execution/attempt.ts';
import { finish, jobFor } from '../execution/jobs.ts';

export async function applyEdit(
  attempt: Attempt,
  assignment: Assignment,
  edit: Edit,
  subject: string | null,
): Promise<void> {
  const { machine } = attempt.drivers.host(assignment.node);
  await finish(attempt, edit, jobFor(assignment, edit, 'mend'), (job) =>
    machine.edit(job, edit, subject ?? undefined),
  );
}

/** A machine that does not come back is `undecided`, not failed: nothing has shown that its files are at fault. */
export async function reboot(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { machine } = attempt.drivers.host(assignment.node);
  const job = jobFor(assignment, 'reboot', 'reboot');
  await disrupt(attempt, assignment, { what: 'asking for a reboot', job, ask: () => machine.reboot(job) });
  await attempt.until('undecided', async () => {
    try {
      return (await machine.boot(job)).isNew ? undefined : { message: 'the machine has not gone down' };
    } catch (error) {
      // SSH fails in many ways during a reboot. Those failures count against the deadline, and not as an outage.
      if (!(error instanceof BelayError)) throw error;
      return { message: 'the machine is not back', seen: [error.message], remedy: 'look at its console' };
    }
  });
}

/** Call once the runtime answers. Starts a kubelet that died waiting for the runtime and was not restarted. */
export async function proveBootOrder(attempt: Attempt, assignment: Assignment): Promise<void> {
  const host = attempt.drivers.host(assignment.node);
  await attempt.until('node-failed', async () => {
    const { kubelet } = await host.machine.boot(jobFor(assignment, 'reboot', 'reboot'));
    if (kubelet === 'after-runtime') return undefined;
    if (kubelet === 'ended') {
      const job = jobFor(assignment, 'revive-kubelet', 'startKubelet');
      await finish(attempt, 'starting the kubelet, which has exited', job, () =>
        host.kubelet.start(job, 'current'),
      );
      return undefined;
    }
    if (kubelet === 'not-started') return { message: 'the kubelet has not started since the reboot' };
    throw new BelayError('node-failed', 'after the reboot, the kubelet started before its runtime', {
      id: 'kubelet-before-runtime',
    });
  });
}
