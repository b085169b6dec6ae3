import { isLive, podName } from '../drain/drain.ts';
import { unlessFailed } from '../errors.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { stepOf } from '../plan/node-plan.ts';
import type { Plan } from '../plan/plan.ts';
import { ADDON_NOT_READY, labelOf, type Addon } from '../proof/addons.ts';
import { isCordonedByBelay, isOut } from '../rollout/max-unavailable.ts';
import { minorOf } from '../version.ts';
import { blocker } from './blocker.ts';

const IPVS_DEPRECATED_FROM_MINOR = 35;
/** A pod that is merely starting is no finding. */
const KEEPS_FAILING = /^(CrashLoopBackOff|ImagePullBackOff|ErrImage|CreateContainer\w*Error)/;

export function checkAddons(state: ClusterState, { nodePlans }: Plan): Finding[] {
  const awaited = new Set(nodePlans.flatMap((nodePlan) => stepOf(nodePlan, 'await-addons')?.addons ?? []));
  return [
    ...[...awaited].flatMap((addon) => checkPods(state, addon)),
    ...(awaited.has('coredns') ? checkUnplaced(state) : []),
    ...checkProxyMode(state),
  ];
}

/**
 * Skipped with one control-plane node, where kubeadm rewrites the Deployment before belay waits for it.
 * Also skipped while belay has a node cordoned, since that node's visit will uncordon it.
 */
function checkUnplaced({ nodes, preflight }: ClusterState): Finding[] {
  const unplaced = preflight?.unplacedDns?.filter(isLive) ?? [];
  const isLone = nodes.filter(({ role }) => role === 'control-plane').length < 2;
  if (unplaced.length === 0 || isLone || nodes.some(isCordonedByBelay)) return [];
  const message = `coredns has pods that cannot be scheduled, so the upgrade would halt after kubeadm: ${listSome(unplaced.map(podName))}`;
  const remedy = `lower its replicas, or make room; to see why: kubectl -n kube-system describe pods -l k8s-app=${labelOf('coredns')}`;
  return [blocker(ADDON_NOT_READY, message, remedy)];
}

function checkPods({ nodes, pods }: ClusterState, addon: Addon): Finding[] {
  const serving = new Set(nodes.filter((node) => !isOut(node)).map(({ name }) => name));
  const failing = pods.filter(
    (pod) =>
      pod.namespace === 'kube-system' &&
      pod.labels['k8s-app'] === labelOf(addon) &&
      isLive(pod) &&
      serving.has(pod.node) &&
      KEEPS_FAILING.test(pod.notReadyReason ?? ''),
  );
  if (failing.length === 0) return [];
  const message = `${addon} keeps failing, so the upgrade would halt after kubeadm: ${listSome(failing.map(podName))}`;
  const remedy = `fix it first; to see why: kubectl -n kube-system describe pods -l k8s-app=${labelOf(addon)}`;
  return [blocker(ADDON_NOT_READY, message, remedy)];
}

function checkProxyMode({ preflight, spec, kubeadm }: ClusterState): Finding[] {
  if (unlessFailed(preflight?.kubeadmConfigs)?.kubeProxyMode !== 'ipvs' || !kubeadm?.addons.kubeProxy)
    return [];
  if (spec.to === undefined || minorOf(spec.to) < IPVS_DEPRECATED_FROM_MINOR) return [];
  return [
    {
      id: 'ipvs-deprecated',
      severity: 'warning',
      message: `kube-proxy runs in IPVS mode, which is deprecated from 1.${IPVS_DEPRECATED_FROM_MINOR} and which a later release turns off`,
      remedy:
        'plan a move to mode nftables, or to iptables on kernels before 5.13: kubectl -n kube-system edit configmap kube-proxy',
    },
  ];
}
