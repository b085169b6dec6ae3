/** The table of distributions, for drivers: the parts of a host that they provide. */
import type { DistributionHost } from '../../domain/distributions/facts.ts';
import type { Host, Runtime } from '../../domain/drivers/host.ts';
import type { Remote } from '../host/remote.ts';
import { kubeadm } from './kubeadm/kubeadm.ts';
import { staticPods } from './kubeadm/static-pods.ts';
import { readDeclared } from './kubespray/kubespray.ts';
import { containers, rkeComponents } from './rke1/containers.ts';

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
