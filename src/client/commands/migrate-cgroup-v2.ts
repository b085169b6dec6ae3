import type { MaintenanceFlags } from '../flags.ts';
import { maintain } from '../maintain.ts';

export function run(flags: MaintenanceFlags): Promise<number> {
  // The planner adds the migration's own reboot. This setting lets a remedy reboot too.
  return maintain({ kind: 'migration' }, 'if-needed', flags);
}
