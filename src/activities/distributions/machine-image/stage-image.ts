import { BelayError } from '../../../domain/errors.ts';
import type { Assignment } from '../../../domain/visit.ts';
import type { Attempt } from '../../attempt.ts';
import { disrupt } from '../../disruption.ts';
import { jobFor } from '../../jobs.ts';


export async function stageImage(
  attempt: Attempt,
  assignment: Assignment,
  files: 'target' | 'snapshot',
): Promise<void> {
  const { node, profile, spec } = assignment;
  const command = files === 'target' ? spec.image?.stage : spec.image?.back;
  if (command === undefined) {
    throw new BelayError('blocked', 'no command was given that goes back to the old image', {
      remedy:
        'boot the node into an image that works; then retry, or end this upgrade and have the node proved as it is: belay doctor --fix --take-over',
    });
  }
  const { machine } = attempt.world.host(node);
  const variables = { BELAY_NODE: node.name, BELAY_FROM: profile.kubeletFrom, BELAY_TO: profile.kubeletTo };
  const what = `the command that ${files === 'target' ? 'stages the new image' : 'goes back to the old image'}`;
  await disrupt(attempt, assignment, {
    what,
    job: jobFor(assignment, 'stage-image', 'image'),
    ask: (job) => machine.stageImage(job, files, command, variables),
  });
}
