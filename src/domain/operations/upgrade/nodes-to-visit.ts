/** Decides which nodes a plan visits. */
import { DISTRIBUTIONS, distributionsOf, getsNewSystem } from '../../distributions/index.ts';
import { isMovedByDrain } from '../../drain/drain.ts';
import {
  askedRuntimeChange,
  needsKubernetes,
  type ClusterState,
  type InspectedNode,
  type TargetSettings,
} from '../../facts/cluster-state.ts';
import type { ClusterNode, Pod } from '../../facts/cluster.ts';
import { isCordonedByBelay } from '../../rollout/max-unavailable.ts';
import { crioIsBehind } from '../../runtime/change.ts';
import type { RuntimeChange } from '../../runtime/runtime.ts';
import type { Spec } from '../../spec.ts';
import { sameMinor, versionIn } from '../../version.ts';
import { needsMaintenance } from '../maintenance/due.ts';

/** A new system brings its own runtime. */
export function runtimeChangeOf(node: InspectedNode, spec: Spec): RuntimeChange | undefined {
  return getsNewSystem(node, spec) ? undefined : askedRuntimeChange(node, spec);
}

/** Whether the Node object alone shows that there is nothing to do, so that belay need not log in. */
export function isPlainlyFinished(node: ClusterNode, spec: Spec): boolean {
  if (DISTRIBUTIONS.some((each) => each.needsLogin?.(spec))) return false;
  const crio = node.runtime.startsWith('cri-o') ? versionIn(node.runtime) : undefined;
  if (spec.runtime.version ?? spec.runtime.oci ?? (crio && crioIsBehind(crio, spec.to))) return false;
  return node.role === 'worker' && !needsKubernetes(node, spec.to);
}

export function isFinished(node: InspectedNode, target: TargetSettings): boolean {
  const { spec } = target;
  if (node.error || isCordonedByBelay(node) || needsKubernetes(node, spec.to)) return false;
  if (spec.maintenance) return !needsMaintenance(node, spec);
  if (distributionsOf(node, spec).some((each) => each.isBehind?.(node, target))) return false;
  if (getsNewSystem(node, spec)) return true;
  const isUnreadable = node.host && (node.host.runtime.version === undefined || !node.host.setup.oci);
  const hasOptions = (spec.runtime.version ?? spec.runtime.oci) !== undefined;
  return !(isUnreadable && hasOptions) && !runtimeChangeOf(node, spec);
}

export function nodesToVisit(state: TargetSettings & Pick<ClusterState, 'nodes'>): InspectedNode[] {
  return state.nodes.filter((node) => node.os === 'linux' && !node.isLeftOut && !isFinished(node, state));
}

/** With `drain.skipForPatch`, a kubelet patch upgrade alone needs no drain, since it restarts no container. */
export function skipsDrain(node: InspectedNode, spec: Spec): boolean {
  const { host, kubeletVersion } = node;
  if (host?.pending?.certificates === 'undrained') return true;
  if (!spec.drain.skipForPatch || !host || !spec.to || !sameMinor(kubeletVersion, spec.to)) return false;
  const restartsMore = spec.reboot === 'always' || getsNewSystem(node, spec) || host.runtime.stale;
  return !restartsMore && !isCordonedByBelay(node) && !runtimeChangeOf(node, spec);
}

export function namesToDrain(state: ClusterState): Set<string> {
  return new Set(nodesToVisit(state).flatMap((node) => (skipsDrain(node, state.spec) ? [] : node.name)));
}

/** The pods that the drains will evict. */
export function podsToMove(state: ClusterState): Pod[] {
  const drained = namesToDrain(state);
  return state.pods.filter((pod) => drained.has(pod.node) && isMovedByDrain(pod));
}
