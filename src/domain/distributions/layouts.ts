/**
 * What `control_plane_kind` in drivers/distributions/detect.sh can detect. `image` is a worker node whose kubelet takes its
 * configuration from the machine's image.
 */
export const DISTRIBUTION_LAYOUTS = ['kubeadm', 'kubespray', 'rke', 'image'] as const;

export type DistributionLayout = (typeof DISTRIBUTION_LAYOUTS)[number];

/** The remedy for any other layout. */
export const WHAT_IS_SUPPORTED =
  'belay upgrades clusters of RKE1, and those of kubeadm or Kubespray whose kubelet is a plain file, a package named kubelet under apt, dnf or zypper, or part of a machine image';
