import type { MaintenanceFlags } from '../flags.ts';
import { maintain } from '../maintain.ts';

export function run(flags: MaintenanceFlags): Promise<number> {
  return maintain({ kind: 'migration' }, 'always', flags);
}
