import type { Finding } from '../findings/finding.ts';
import type { FindingId } from '../findings/index.ts';

export function blocker(id: FindingId, message: string, remedy: string, node?: string): Finding {
  return { id, severity: 'blocker', node, message, remedy };
}
