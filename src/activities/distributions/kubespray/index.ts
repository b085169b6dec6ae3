import type { DistributionActivities } from '../distribution.ts';

export const KUBESPRAY_ACTIVITIES: DistributionActivities = {
  async readHost(host, { layout }, { role }, kubeadm) {
    if (layout.controlPlane !== 'kubespray' || role !== 'control-plane') return {};
    return { declared: await host.controlPlane.declared(kubeadm?.etcdClientFiles ?? []) };
  },
};
