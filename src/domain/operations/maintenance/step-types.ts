import type { BootTool } from '../../facts/boot-loader.ts';
import { count, listSome } from '../../format.ts';
import { pasteable } from '../../pasteable.ts';
import type { StepTypes } from '../../plan/step-type.ts';
import type { Updates } from './maintenance.ts';

export type MaintenanceStep =
  | ({ kind: 'install-updates' } & Updates)
  | { kind: 'run-command'; command: string[] }
  /** Makes the next boot use cgroup v2, or in a rollback what it used before. */
  | { kind: 'set-cgroups'; tool: BootTool }
  /** Asks the node, since only the change before it decides that. */
  | { kind: 'reboot-if-needed' };

export const MAINTENANCE_STEP_TYPES: StepTypes<MaintenanceStep> = {
  'install-updates': {
    describe: ({ manager, updates }) => [
      `${count(updates.length, 'update')} by ${manager}: ${listSome(updates.map(([name]) => name))}`,
    ],
    effects: ({ updates }) => Object.fromEntries(updates.map(([name, to]) => [`the package ${name}`, to])),
    irreversible: 'the updates',
  },
  'run-command': {
    describe: ({ command }) => [`run ${command.map(pasteable).join(' ')}`],
    irreversible: 'what the command does',
  },
  'set-cgroups': { describe: ({ tool }) => [`cgroup v1 → v2, by ${tool}`] },
  'reboot-if-needed': { describe: () => ['reboot if needed'] },
};
