/** What the new kubelet said when it was started on the node's own files. */
import { diagnoseLines } from '../diagnosis/index.ts';
import type { Finding } from '../findings/finding.ts';
import { blocker } from './blocker.ts';
import { ifNotRun } from './not-run.ts';
import type { PlannedNode } from './planned-node.ts';

export function checkKubeletStart(planned: PlannedNode, found: Finding[]): Finding[] {
  const { name: node, spec, start } = planned;
  // Another blocker is likely to be the cause, and has a better remedy.
  const isExplained = found.some(({ id, severity }) => severity === 'blocker' && !spec.ignore?.includes(id));
  return [
    ...refusedManifests(planned),
    ...(isExplained ? [] : failure(planned)),
    ...ifNotRun(start?.notRun, 'whether the new kubelet starts', node),
  ];
}

/** A file that today's kubelet refuses too, such as a note or a backup, is no pod that could be lost. */
function refusedManifests({ name, nodePlan, start }: PlannedNode): Finding[] {
  if (!start?.planned || !start.today || start.today.endedEarly) return [];
  const { planned, today } = start;
  return planned.refused
    .filter(({ path }) => !today.refused.some((each) => each.path === path))
    .map(({ path, said }) => ({
      ...blocker(
        'static-pod-refused',
        `kubelet ${nodePlan.kubeletTo} refuses ${path}, and would stop its pod`,
        'correct that file, on every node that has it',
        name,
      ),
      subject: path,
      seen: [said],
    }));
}

/** If today's kubelet gets no further, the trial itself may be the cause, so that is only a warning. */
function failure({ name: node, nodePlan, start }: PlannedNode): Finding[] {
  const { planned, today } = start ?? {};
  const said = planned?.failure;
  if (said === undefined) return [];
  const [known] = diagnoseLines([said]);
  const isNew = today?.failure === undefined || (planned?.endedEarly === true && !today.endedEarly);
  return [
    {
      id: 'kubelet-does-not-start',
      severity: isNew ? 'blocker' : 'warning',
      node,
      message: `in a trial on the node's files, kubelet ${nodePlan.kubeletTo} exits${isNew ? '' : ", and so does today's"}`,
      cause: known?.cause,
      seen: [said],
      remedy: known?.remedy ?? 'correct what the kubelet names, on every node like this one',
    },
  ];
}
