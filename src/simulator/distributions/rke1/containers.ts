import type { Containers, RkeSource } from '../../../domain/distributions/rke1/facts.ts';
import { CONTROL_PLANE_CONTAINERS, type Container } from '../../../domain/distributions/rke1/release.ts';
import { versionIn } from '../../../domain/version.ts';
import type { Answering, Jobs } from '../../answering.ts';
import type { Machine } from '../../machine.ts';
import type { Site } from '../../site.ts';

export const SIMULATED_RKE: RkeSource = {
  release: (version) => Promise.resolve({ version, images: { kubernetes: hyperkubeOf(versionIn(version)) } }),
};

function hyperkubeOf(version: string | undefined): string {
  return `hyperkube:v${version ?? ''}`;
}

export function simulatedContainers(site: Site, machine: Machine, call: Answering, job: Jobs): Containers {
  return {
    list: call(() => (site.shape.kind === 'rke' ? containersOf(machine) : [])),
    prepare: call((_, version) => void machine.staged.set('kubelet', version)),
    replaceControlPlane: job(({ upgradeId }, files) => {
      const kept = machine.backups.get(upgradeId)?.kubeletVersion;
      machine.controlPlaneVersion = files === 'target' ? machine.staged.get('kubelet') : kept;
      return undefined;
    }),
    recentLog: call(() => []),
  };
}

function containersOf({ role, faults, staged, controlPlaneVersion, installedKubelet }: Machine): Container[] {
  const container = (name: string, version: string | undefined, healthy = true): Container => {
    return { name, image: hyperkubeOf(version), instance: version, healthy, hasOldTools: false, flags: {} };
  };
  const isBroken = faults.has('control-plane-unhealthy') && controlPlaneVersion === staged.get('kubelet');
  const controlPlane = role === 'control-plane' ? CONTROL_PLANE_CONTAINERS : [];
  return [
    ...controlPlane.map((name) => container(name, controlPlaneVersion, !isBroken)),
    container('kubelet', installedKubelet),
  ];
}
