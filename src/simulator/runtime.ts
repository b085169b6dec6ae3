import type { Runtime, Swap } from '../domain/drivers/host.ts';
import type { Job } from '../domain/drivers/job.ts';
import type { OciRuntime, RuntimeSetup } from '../domain/runtime/runtime.ts';
import type { Answering, Jobs } from './answering.ts';
import { FAULTS } from './faults.ts';
import type { Machine } from './machine.ts';
import type { Site } from './site.ts';

export function simulatedRuntime(site: Site, machine: Machine, call: Answering, job: Jobs): Runtime {
  const { runtime } = machine;
  return {
    inspect: call(() => {
      const { name, version, versionOnDisk, answers } = runtime;
      return {
        name,
        version: answers ? version : undefined,
        versionOnDisk,
        stale: version !== versionOnDisk,
      };
    }),
    examine: call(() => setupOf(machine)),
    running: call(() => site.podsOn(machine.name).flatMap(({ containerIds }) => containerIds)),
    sandboxImage: call(() => 'pause:3.10'),
    pull: call(() => undefined),
    prepare: call((_, change) => {
      machine.prepared = change;
      return 'pause:3.10';
    }),
    swap: job((asked, how) => swap(machine, asked, how), 2),
    isSwapped: call((upgradeId) => machine.swappedBy.has(upgradeId)),
    recentLog: call(() => machine.runtimeLog()),
  };
}

function setupOf({ runtime, afflictions }: Machine): RuntimeSetup {
  const oci = (name: string): OciRuntime => ({
    name,
    path: `/usr/bin/${name}`,
    root: `/run/${name}`,
    exists: !afflictions.has('oci-runtime-missing'),
  });
  return {
    processVersion: runtime.version,
    changedConfig: [],
    oci: runtime.answers ? oci(runtime.oci) : undefined,
    ociOnDisk: oci(afflictions.has('oci-runtime-switched') ? 'crun' : runtime.oci),
    monitors: [{ version: runtime.version, oci: oci(runtime.oci) }],
    orphans: [],
    onDisk: { digest: '', sandboxImage: 'pause:3.10' },
  };
}

function swap(machine: Machine, { upgradeId }: Job, { files, recreatePods }: Swap): undefined {
  const { runtime, faults, prepared } = machine;
  machine.kubelet = undefined;
  if (recreatePods) machine.change('recreate-pods');
  if (files === 'snapshot') {
    runtime.version = machine.backups.get(upgradeId)?.runtimeVersion ?? runtime.version;
    runtime.oci = prepared?.ociFrom ?? runtime.oci;
    if (prepared) runtime.versionOnDisk = runtime.version;
    runtime.answers = true;
    return;
  }

  machine.swappedBy.add(upgradeId);
  if (files === 'target' && prepared)
    Object.assign(runtime, { versionOnDisk: prepared.to, oci: prepared.ociTo });
  runtime.version = runtime.versionOnDisk;
  const hang = (['runtime-hangs', 'oci-runtime-switched'] as const).find((fault) => faults.has(fault));
  runtime.answers = !hang;
  if (hang) machine.runtimeLog = () => [FAULTS[hang].line ?? ''];
}
