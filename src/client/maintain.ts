import { badInput } from '../config/problems.ts';
import { readSources } from '../config/sources.ts';
import type { Maintenance } from '../domain/operations/maintenance/maintenance.ts';
import type { Spec } from '../domain/spec.ts';
import type { MaintenanceFlags } from './flags.ts';
import { prepareMaintenance } from './planning.ts';
import { Output } from './render/screen.ts';
import { showPlan } from './show-plan.ts';
import { startPlan } from './start-plan.ts';
import { attachToPlan } from './upgrades/attach.ts';
import { requireConfirmer } from './upgrades/launch.ts';

/** What the commands of maintenance share. Returns the exit status. */
export async function maintain(
  maintenance: Maintenance,
  reboot: Spec['reboot'],
  flags: MaintenanceFlags,
): Promise<number> {
  const onlyPlans = flags.dryRun === true || flags.out !== undefined;
  if (!onlyPlans && flags.output === 'markdown')
    throw badInput([{ where: '-o markdown', cause: 'prints only a plan', remedy: 'Add --dry-run.' }]);
  if (!onlyPlans && flags.detailedExitcode)
    throw badInput([{ where: '--detailed-exitcode', cause: 'is only for a plan', remedy: 'Add --dry-run.' }]);
  if (!onlyPlans) requireConfirmer(flags, '--dry-run');
  const output = new Output(flags);
  const attached = onlyPlans ? undefined : await attachToPlan(maintenance.kind, flags, output);
  if (attached !== undefined) return attached;
  const sources = readSources(flags);
  const planning = await prepareMaintenance(maintenance, reboot, flags, output.progress, sources);
  return onlyPlans ? showPlan(planning, flags, sources, output) : startPlan(planning, flags, output);
}
