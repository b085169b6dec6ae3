import type { UpgradeFlags } from '../flags.ts';
import { prepareUpgrade } from '../planning.ts';
import { Output } from '../render/screen.ts';
import { startPlan } from '../start-plan.ts';
import { attachToPlan } from '../upgrades/attach.ts';
import { requireConfirmer } from '../upgrades/launch.ts';

export async function run(flags: UpgradeFlags): Promise<number> {
  requireConfirmer(flags, 'belay plan');
  const output = new Output(flags);
  return (
    (await attachToPlan('upgrade', flags, output)) ??
    startPlan(await prepareUpgrade(flags, output.progress), flags, output)
  );
}
