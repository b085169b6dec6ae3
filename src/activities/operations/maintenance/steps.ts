import { requireStep } from '../../../domain/plan/node-plan.ts';
import type { Assignment } from '../../../domain/visit/visit.ts';
import { disrupt } from '../../etcd/disruption.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { finish, jobFor } from '../../execution/jobs.ts';
import { variablesFor } from '../../integrations/hooks.ts';

/** A package's scripts, like the operator's command, may restart anything, so both first check etcd's quorum. */
export async function installUpdates(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { updates } = attempt.drivers.host(assignment.node);
  const { manager } = requireStep(assignment.nodePlan, 'install-updates');
  await disrupt(attempt, assignment, {
    what: `installing the updates with ${manager}`,
    job: jobFor(assignment, 'install-updates', 'updates'),
    ask: (job) => updates.install(job, manager),
  });
}

export async function runCommand(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { machine } = attempt.drivers.host(assignment.node);
  const { command } = requireStep(assignment.nodePlan, 'run-command');
  await disrupt(attempt, assignment, {
    what: 'the command',
    job: jobFor(assignment, 'run-command', 'command'),
    ask: (job) => machine.runCommand(job, command, variablesFor(assignment)),
  });
}

export async function setCgroups(
  attempt: Attempt,
  assignment: Assignment,
  files: 'target' | 'snapshot',
): Promise<void> {
  const { machine } = attempt.drivers.host(assignment.node);
  const { tool } = requireStep(assignment.nodePlan, 'set-cgroups');
  await finish(
    attempt,
    `setting the kernel's arguments with ${tool}`,
    jobFor(assignment, 'set-cgroups', 'reboot'),
    (job) => (files === 'target' ? machine.bootCgroupV2(job, tool) : machine.restoreBootSettings(job)),
  );
}

export async function needsReboot(attempt: Attempt, { node }: Assignment): Promise<boolean> {
  const reasons = await attempt.drivers.host(node).machine.rebootReasons();
  attempt.note(reasons.length > 0 ? `it needs a reboot, as ${reasons.join(', and ')}` : 'it needs no reboot');
  return reasons.length > 0;
}
