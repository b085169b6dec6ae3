export const PROGRAMS = ['kubeadm', 'kubelet', 'kubectl'] as const;

export type Program = (typeof PROGRAMS)[number];
