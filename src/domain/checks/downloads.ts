import type { Finding } from '../plan.ts';
import type { Survey } from '../survey.ts';

export function checkDownloads({ downloadErrors }: Survey): Finding[] {
  return downloadErrors.map(({ message, details }) => ({
    id: details.id ?? 'download-failed',
    severity: 'blocker',
    message: [message, ...(details.seen ?? [])].join('; '),
    remedy: details.remedy ?? 'check the version and --mirror',
  }));
}
