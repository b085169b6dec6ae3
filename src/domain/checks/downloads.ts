import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';

export function checkDownloads({ downloadErrors }: ClusterState): Finding[] {
  return downloadErrors.map(({ message, details }) => ({
    id: details.id ?? 'download-failed',
    severity: 'blocker',
    message: [message, ...(details.seen ?? [])].join('; '),
    remedy: details.remedy ?? 'check the version and --mirror',
  }));
}
