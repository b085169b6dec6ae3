import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';

export function checkOpenUpgrade({
  lease,
  takeOver,
}: Partial<Pick<ClusterState, 'lease' | 'takeOver'>>): Finding[] {
  if (!lease) return [];
  const { upgradeId, to, maintenance, startedBy } = lease;
  const what = maintenance ? `the ${maintenance} ${upgradeId}` : `upgrade ${upgradeId} to ${to}`;
  const open = `${what}, started by ${startedBy}`;
  return [
    takeOver
      ? {
          id: 'upgrade-taken-over',
          severity: 'warning',
          message: `this takes the cluster over from ${open}`,
          remedy: 'tell whoever runs that: it ends at its next step',
        }
      : {
          id: 'upgrade-open',
          severity: 'blocker',
          message: `the cluster is held by ${open}`,
          remedy: `where that runs, see how to go on (belay status ${lease.upgradeId}) or end it (belay abort ${lease.upgradeId}); to replace it, add --take-over`,
        },
  ];
}
