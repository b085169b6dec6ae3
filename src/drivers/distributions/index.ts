/** The table of distributions, for drivers: the parts of a host, and the programs on this machine, that they provide. */
import type {
  DistributionDrivers,
  DistributionHost,
  DistributionInventory,
} from '../../domain/distributions/facts.ts';
import type { Host, Preflight, Runtime } from '../../domain/drivers/host.ts';
import type { Access } from '../../domain/spec.ts';
import type { Remote } from '../host/remote.ts';
import { staticPods } from '../host/static-pods/static-pods.ts';
import { readIntended } from './kubeadm/edits.ts';
import { kubeadm } from './kubeadm/kubeadm.ts';
import { readDeclared } from './kubespray/kubespray.ts';
import { containers, rkeComponents } from './rke1/containers.ts';
import { rkeSource } from './rke1/rke-program.ts';

export function distributionHost(
  remote: Remote,
  runtime: Runtime,
): DistributionHost & Pick<Host, 'controlPlane'> {
  const ofStaticPods = staticPods(remote);
  return {
    controlPlane: {
      ...kubeadm(remote),
      declared: (files) => readDeclared(remote, files),
      components: async () => (await rkeComponents(remote)) ?? ofStaticPods(),
    },
    containers: containers(remote, runtime),
  };
}

export function distributionPreflight(remote: Remote): Pick<Preflight, 'intended'> {
  return { intended: (cluster, node, patches) => readIntended(remote, cluster, node, patches) };
}

export function distributionDrivers(access: Access, inventory?: DistributionInventory): DistributionDrivers {
  return { rke: rkeSource(access.rke, inventory?.rke) };
}
