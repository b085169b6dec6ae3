import type { Survey } from '../survey.ts';
import type { Finding } from '../findings/finding.ts';

export function checkDownloads({ downloadErrors }: Survey): Finding[] {
  return downloadErrors.map(({ message, details }) => ({
    id: details.id ?? 'download-failed',
    severity: 'blocker',
    message: [message, ...(details.seen ?? [])].join('; '),
    remedy: details.remedy ?? 'check the version and --mirror',
  }));
}
