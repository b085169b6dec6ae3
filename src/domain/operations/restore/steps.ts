import { describeKubelet, type StepTypes } from '../../plan/step-type.ts';
import type { Restoring } from './restore-point.ts';

/**
 * Each kind has a phase of its own. Worker nodes come first, as a kubelet may not start a pod under an older API
 * server. No member may be started before all have been stopped.
 */
export type RestoreStep = { restoring: Restoring } & (
  | { kind: 'restore-kubelet'; drains: boolean }
  | { kind: 'stop-for-restore' }
  | { kind: 'start-restored' }
  | { kind: 'prove-restored' }
);

export const RESTORE_STEP_TYPES: StepTypes<RestoreStep> = {
  'restore-kubelet': {
    describe: ({ drains }, node) => [
      drains ? `drain, ${describeKubelet(node)}` : `${describeKubelet(node)}, with no drain`,
    ],
  },
  'stop-for-restore': { describe: ({ restoring }) => [`stop ${partsOf(restoring)}`], outlastsPause: true },
  'start-restored': {
    describe: ({ restoring: { controlPlane, member } }, node) => [
      member && "etcd's data from the snapshot",
      controlPlane && `control plane ${controlPlane.version}, with its certificates`,
      controlPlane && node.kubeletFrom !== node.kubeletTo && describeKubelet(node),
    ],
    outlastsPause: true,
  },
  'prove-restored': { describe: ({ restoring }) => [`prove ${partsOf(restoring) || 'the node'}`] },
};

function partsOf({ controlPlane, member }: Restoring): string {
  return [controlPlane && 'the control plane', member && 'etcd'].filter(Boolean).join(' and ');
}
