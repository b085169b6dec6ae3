import type { FileSet } from '../../domain/drivers/file-set.ts';
import type { Host } from '../../domain/drivers/host.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Baseline } from '../../domain/facts/host.ts';
import { stepOf, type NodePlan } from '../../domain/plan/node-plan.ts';
import type { Proved } from '../../domain/visit/visit.ts';

/** Only a boot changes the cgroup version, so one look decides. */
export async function proveCgroups(
  { machine }: Host,
  nodePlan: NodePlan,
  files: FileSet,
  baseline: Baseline,
): Promise<Pick<Proved, 'cgroupVersion'>> {
  if (!stepOf(nodePlan, 'set-cgroups')) return {};
  const cgroupVersion = await machine.cgroupVersion();
  const expected =
    { target: 2, snapshot: baseline.cgroupVersion, current: undefined }[files] ?? cgroupVersion;
  if (cgroupVersion === expected) return { cgroupVersion };
  throw new BelayError('node-failed', `it has booted with cgroup v${cgroupVersion}, and not v${expected}`, {
    id: 'cgroup-version-wrong',
    remedy: 'see which boot entry it uses, and what else sets its arguments: cat /proc/cmdline',
  });
}
