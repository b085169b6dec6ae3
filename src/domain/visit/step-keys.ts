/** The names under which people see a visit's steps. Several steps may share one. belay.yaml sets deadlines by key. */
export const STEP_TITLES = {
  stage: 'stage',
  gate: 'gate',
  baseline: 'baseline and snapshot',
  kubeadm: 'kubeadm',
  drain: 'cordon and drain',
  stopKubelet: 'stop kubelet',
  runtime: 'start runtime',
  startKubelet: 'start kubelet',
  prove: 'prove',
  uncordon: 'uncordon',
  reboot: 'reboot',
  mend: 'remedy',
  packages: 'package lock',
  updates: 'install updates',
  command: 'run command',
  certificates: 'certificates',
  containers: 'control plane',
  image: 'stage image',
  etcd: 'restart etcd',
  restore: 'restore',
  approval: 'approval',
  soak: 'soak',
  health: 'health gates',
  hook: 'hook',
  workloads: 'evicted workloads',
  addons: 'addons',
} as const;

export type StepKey = keyof typeof STEP_TITLES;

/** Few visits have these steps, so each shares the number of the regular step that it maps to. */
const OCCASIONAL: Partial<Record<StepKey, StepKey>> = {
  reboot: 'startKubelet',
  mend: 'prove',
  packages: 'gate',
  updates: 'runtime',
  command: 'runtime',
  certificates: 'runtime',
  containers: 'kubeadm',
  image: 'runtime',
  etcd: 'runtime',
  restore: 'runtime',
  approval: 'uncordon',
  soak: 'uncordon',
  health: 'gate',
  hook: 'uncordon',
  workloads: 'uncordon',
  addons: 'kubeadm',
};

export const STEPS = (Object.keys(STEP_TITLES) as StepKey[]).filter((step) => !OCCASIONAL[step]);

export function numberOf(step: StepKey): number {
  return STEPS.indexOf(OCCASIONAL[step] ?? step) + 1;
}
