/** Rehearsal trials for the settings that kubeadm writes, and tracing a rejected setting to its source. */
import type { PlannedNode } from '../../checks/planned-node.ts';
import { isConfig, valueAt, type Flag } from '../../facts/flags-and-config.ts';
import {
  COMPONENT_PROGRAMS,
  fieldPathOf,
  type ComponentProgram,
  type Rejection,
  type Trial,
} from '../../facts/host-conditions.ts';
import { runsKubeadm, stepOf } from '../../plan/node-plan.ts';
import type { RejectionSource } from '../distribution.ts';
import { extraArgsOf, KUBEADM_CONFIG_MAP } from './extra-args.ts';
import { editName, handEditsOf, rewritesKubeletConfig } from './hand-edits.ts';
import { flagsDroppedBy, KUBEADM_FLAGS_FILE } from './kubelet-flags.ts';

const KUBELET_CONFIG_MAP = 'ConfigMap kubelet-config';
const PATCH = 'a kubeadm patch';

const SECTIONS: Record<ComponentProgram, string> = {
  'kube-apiserver': 'apiServer',
  'kube-controller-manager': 'controllerManager',
  'kube-scheduler': 'scheduler',
};

export function controlPlaneTrialsOf(planned: PlannedNode): Trial[] {
  const { nodePlan, configs } = planned;
  if (nodePlan.role !== 'control-plane' || !runsKubeadm(nodePlan)) return [];
  const { apiVersion, kind, featureGates } = configs?.cluster ?? {};
  const config = { apiVersion, kind, featureGates, kubernetesVersion: `v${nodePlan.kubeletTo}` };
  return [
    ...COMPONENT_PROGRAMS.map((program) => ({ program, flags: ownFlagsOf(planned, program) })),
    ...(isConfig(featureGates) ? [{ program: 'kubeadm' as const, flags: [], config }] : []),
  ];
}

function ownFlagsOf(planned: PlannedNode, program: ComponentProgram): Flag[] {
  const { configs, conditions } = planned;
  const declared = extraArgsOf(configs?.cluster, SECTIONS[program]);
  const kept = handEditsOf(planned).filter(
    ({ component, outcome }) => component === program && outcome === 'kept',
  );
  const patched = new Set(conditions.patches[program]?.match(/(?<=--)[\w-]+/g));
  const live = (conditions.manifests[program]?.flags ?? []).flatMap((flag) => {
    if (kept.some(({ key }) => key === `--${flag.name}`)) return [flag];
    return patched.has(flag.name) ? [{ ...flag, source: PATCH }] : [];
  });
  return [...declared, ...live];
}

export function dropsFlag(planned: PlannedNode, { name, source }: Flag): boolean {
  const isKubeadms = rewritesKubeletConfig(planned) && source === KUBEADM_FLAGS_FILE;
  return isKubeadms && flagsDroppedBy(planned.nodePlan.kubeletTo).includes(name);
}

export function traceRejection(
  planned: PlannedNode,
  { program }: Trial,
  rejection: Rejection,
  source: string | undefined,
): RejectionSource | undefined {
  if (program === 'kubeadm') return { source: KUBEADM_CONFIG_MAP };
  const isShared =
    source !== undefined &&
    source === planned.conditions.kubelet?.configPath &&
    rewritesKubeletConfig(planned) &&
    valueAt(planned.configs?.kubelet ?? {}, ...fieldPathOf(rejection)) !== undefined;
  if (isShared) return { source: KUBELET_CONFIG_MAP };

  // A rejected hand edit is harmless if kubeadm rewrites the file without it.
  const keeps = stepOf(planned.nodePlan, 'kubeadm')?.keeps ?? [];
  const isDropped = handEditsOf(planned)
    .filter(
      ({ component, key, outcome }) => outcome === 'rejected' && !keeps.includes(editName(component, key)),
    )
    .some(({ file, key }) => file === source && rejection.name !== '' && key.includes(rejection.name));
  return isDropped ? { isDropped } : undefined;
}
