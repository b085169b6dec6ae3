/** The steps of one node's visit, with the names that people see. belay.yaml sets deadlines by key. */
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
} as const;

export type Step = keyof typeof STEP_TITLES;

export const STEPS = Object.keys(STEP_TITLES) as Step[];
