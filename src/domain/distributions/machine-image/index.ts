import type { Step } from '../../plan/steps.ts';
import type { Distribution } from '../distribution.ts';
import { checkImages, getsImage } from './checks.ts';

/** Immutable nodes, which change only by booting another image. */
export const MACHINE_IMAGE: Distribution = {
  detects: getsImage,
  needsLogin: ({ image, to }) => image !== undefined && !to,
  isBehind({ host }, { spec }) {
    // With no target version, belay cannot tell the new image from the old, so the node counts as behind.
    const { version = spec.to && host?.runtime.version } = spec.runtime;
    return version === undefined || version !== host?.runtime.version;
  },
  replacesSystem: true,

  methodFor({ node, target: { spec }, position }, method) {
    const boot: Step = { kind: 'boot-image', goesBack: spec.image?.back !== undefined };
    // A visit that upgrades only the control plane does not reboot, so the runtime's version stays.
    const newSystem = { boot, runtime: position.part === 'control-plane' ? undefined : spec.runtime.version };
    if (node.host?.facts.layout.controlPlane === 'image')
      return { beforeDrain: [], afterDrain: [], newSystem };
    // The image brings the kubelet, but kubeadm must still upgrade the manifests and the kubelet's configuration.
    return { ...method, kubernetes: method.kubernetes && { programs: ['kubeadm'] }, newSystem };
  },

  checkCluster: checkImages,
};
