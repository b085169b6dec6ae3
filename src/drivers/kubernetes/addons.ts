import type { V1Deployment } from '@kubernetes/client-node';
import type { Pod } from '../../domain/facts/cluster.ts';
import { labelOf, type Addon, type AddonRollout } from '../../domain/proof/addons.ts';
import { type Api, KUBE_SYSTEM } from './api.ts';
import { unlessMissing } from './wire/failures.ts';
import { listLabelledPods } from './workloads.ts';

/** The DaemonSet controller copies this annotation to each new pod's label `pod-template-generation`. */
const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

export function listDnsPods(api: Api): Promise<Pod[]> {
  return listLabelledPods(api, 'coredns', KUBE_SYSTEM, { 'k8s-app': labelOf('coredns') });
}

/** Undefined where the cluster has no such addon. */
export function readAddon(api: Api, addon: Addon): Promise<AddonRollout | undefined> {
  return addon === 'coredns' ? readCoreDns(api) : readKubeProxy(api);
}

export function readCoreDnsDeployment(api: Api): Promise<V1Deployment | undefined> {
  return unlessMissing(
    api.call('read Deployment kube-system/coredns', ({ apps }) =>
      apps.readNamespacedDeployment({ namespace: KUBE_SYSTEM, name: 'coredns' }),
    ),
  );
}

async function readCoreDns(api: Api): Promise<AddonRollout | undefined> {
  const deployment = await readCoreDnsDeployment(api);
  if (!deployment?.spec) return undefined;
  const { metadata, spec, status } = deployment;
  const [wanted, updated] = [spec.replicas ?? 1, status?.updatedReplicas ?? 0];
  return {
    isObserved: (status?.observedGeneration ?? 0) >= (metadata?.generation ?? 0),
    isComplete: spec.paused === true || updated >= Math.max(wanted, status?.replicas ?? 0),
    wanted,
    updated,
    pods: await listLabelledPods(api, 'coredns', KUBE_SYSTEM, spec.selector.matchLabels),
  };
}

async function readKubeProxy(api: Api): Promise<AddonRollout | undefined> {
  const daemonSet = await unlessMissing(
    api.call('read DaemonSet kube-system/kube-proxy', ({ apps }) =>
      apps.readNamespacedDaemonSet({ namespace: KUBE_SYSTEM, name: 'kube-proxy' }),
    ),
  );
  if (!daemonSet?.spec) return undefined;
  const { metadata, spec, status } = daemonSet;
  const [wanted, updated] = [status?.desiredNumberScheduled ?? 0, status?.updatedNumberScheduled ?? 0];
  const isComplete = spec.updateStrategy?.type === 'OnDelete' || updated >= wanted;
  const generation = isComplete ? undefined : metadata?.annotations?.[TEMPLATE_GENERATION];
  const matchLabels = {
    ...spec.selector.matchLabels,
    ...(generation !== undefined && { 'pod-template-generation': generation }),
  };
  return {
    isObserved: (status?.observedGeneration ?? 0) >= (metadata?.generation ?? 0),
    isComplete,
    wanted,
    updated,
    pods: await listLabelledPods(api, 'kube-proxy', KUBE_SYSTEM, matchLabels),
  };
}
