import { BelayError } from '../../../domain/errors.ts';
import type { Assignment } from '../../../domain/visit/visit.ts';
import { disrupt } from '../../etcd/disruption.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { jobFor } from '../../execution/jobs.ts';

export async function stageImage(
  attempt: Attempt,
  assignment: Assignment,
  files: 'target' | 'snapshot',
): Promise<void> {
  const { node, nodePlan, spec } = assignment;
  const command = files === 'target' ? spec.image?.stage : spec.image?.back;
  if (command === undefined) {
    throw new BelayError('blocked', 'no command was given for going back to the old image', {
      remedy:
        'boot the node into an image that works; then retry, or end this upgrade and have the node proved as it is: belay doctor --fix --take-over',
    });
  }
  const { machine } = attempt.drivers.host(node);
  const variables = { BELAY_NODE: node.name, BELAY_FROM: nodePlan.kubeletFrom, BELAY_TO: nodePlan.kubeletTo };
  const what = `the command that ${files === 'target' ? 'stages the new image' : 'goes back to the old image'}`;
  await disrupt(attempt, assignment, {
    what,
    job: jobFor(assignment, 'stage-image', 'image'),
    ask: (job) => machine.stageImage(job, files, command, variables),
  });
}
