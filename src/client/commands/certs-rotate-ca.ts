import type { MaintenanceFlags } from '../flags.ts';
import { maintain } from '../maintain.ts';

export function run(flags: MaintenanceFlags & { back?: boolean }): Promise<number> {
  return maintain({ kind: 'rotation', back: flags.back }, 'never', flags);
}
