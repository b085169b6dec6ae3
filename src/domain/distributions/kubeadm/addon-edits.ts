/** The site's edits to CoreDNS and kube-proxy, which belay keeps by upgrading these addons itself. */
import { blocker } from '../../checks/blocker.ts';
import type { PlannedNode } from '../../checks/planned-node.ts';
import type { ClusterState } from '../../facts/cluster-state.ts';
import { diffLines, shortPath } from '../../facts/differences.ts';
import type { Finding } from '../../findings/finding.ts';
import { listSome } from '../../format.ts';
import { stepOf } from '../../plan/node-plan.ts';
import { minorOf } from '../../version.ts';

/** From this minor, `kubeadm upgrade apply` has phases, which can be skipped or run alone. */
export const PHASES_FROM_MINOR = 32;

/** Only the kubeadm of the running minor can say what it has written. */
export function canKeepAddons({ nodePlan, intended }: PlannedNode): boolean {
  const kubeadm = stepOf(nodePlan, 'kubeadm');
  const hasPhases = kubeadm !== undefined && minorOf(nodePlan.kubeletTo) >= PHASES_FROM_MINOR;
  return hasPhases && !kubeadm.kubespray && nodePlan.role === 'control-plane' && intended?.isExact === true;
}

export function checkAddonEdits({ rehearsal }: ClusterState): Finding[] {
  const conflicts = rehearsal?.addonConflicts ?? [];
  const firsts = conflicts.filter((each) => conflicts.find(({ object }) => object === each.object) === each);
  return firsts.map(({ object, version, fields }) => {
    const paths = fields.map(shortPath);
    const message = `the site and kubeadm ${version} have both changed ${listSome(paths)} of ${object}`;
    const remedy =
      "take the site's value out, or put it into kubeadm-config; with --ignore, kubeadm's value wins";
    return {
      ...blocker('hand-edit-lost', message, remedy),
      subject: `${object} ${paths.join(', ')}`,
      diff: diffLines(fields),
    };
  });
}
