/** The cordon, its marks and the taint, as pure changes to a Node. Undefined means that there is nothing to write. */
import type { V1Node, V1Taint } from '@kubernetes/client-node';

export const MARK = 'kube-belay/upgrade';
const KEEP_CORDON = 'kube-belay/keep-cordon';
const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
/** Shows that belay set `SCALE_DOWN_DISABLED`, and holds its earlier value. Empty if there was none. */
const SCALE_DOWN_BEFORE = 'kube-belay/scale-down-disabled-before';
const OUTDATED = { key: 'kube-belay/outdated', effect: 'PreferNoSchedule' };

export interface NodeChange {
  /** A null value removes the annotation. */
  annotations?: Record<string, string | null>;
  spec?: { unschedulable: boolean } | { taints: Pick<V1Taint, keyof V1Taint>[] };
}

export function cordoning(node: V1Node, upgradeId: string): NodeChange | undefined {
  const mark = node.metadata?.annotations?.[MARK];
  const cordoned = node.spec?.unschedulable ?? false;
  const keeping = keepingFromScaleDown(node);
  if (mark === upgradeId && cordoned && !keeping) return undefined;
  // If the Node has a mark, belay cordoned it, and has already recorded whether it was cordoned before.
  const memory = mark ? undefined : { [KEEP_CORDON]: cordoned ? 'true' : null };
  return { annotations: { [MARK]: upgradeId, ...memory, ...keeping }, spec: { unschedulable: true } };
}

/** cluster-autoscaler removes an empty node, and would replace it with one from its old image. */
function keepingFromScaleDown(node: V1Node): NodeChange['annotations'] {
  const before = node.metadata?.annotations?.[SCALE_DOWN_DISABLED] ?? '';
  return before === 'true' ? undefined : { [SCALE_DOWN_DISABLED]: 'true', [SCALE_DOWN_BEFORE]: before };
}

export function isKeptFromScaleDown(node: V1Node): boolean {
  return node.metadata?.annotations?.[SCALE_DOWN_BEFORE] !== undefined;
}

export function restoringScaleDown(node: V1Node): NodeChange | undefined {
  const { [SCALE_DOWN_BEFORE]: before, [SCALE_DOWN_DISABLED]: now } = node.metadata?.annotations ?? {};
  if (before === undefined) return undefined;
  // If someone has changed the annotation since, their value stays.
  const restored = now === 'true' ? { [SCALE_DOWN_DISABLED]: before || null } : undefined;
  return { annotations: { [SCALE_DOWN_BEFORE]: null, ...restored } };
}

export function uncordoning(node: V1Node, upgradeId: string): NodeChange | undefined {
  const annotations = node.metadata?.annotations ?? {};
  if (annotations[MARK] !== upgradeId) return undefined;
  return {
    annotations: { [MARK]: null, [KEEP_CORDON]: null },
    ...(annotations[KEEP_CORDON] !== 'true' && { spec: { unschedulable: false } }),
  };
}

export function isAvoided(node: V1Node): boolean {
  return node.spec?.taints?.some(({ key }) => key === OUTDATED.key) ?? false;
}

export function avoiding(node: V1Node, isWanted: boolean): NodeChange | undefined {
  if (isAvoided(node) === isWanted) return undefined;
  const others = node.spec?.taints?.filter(({ key }) => key !== OUTDATED.key) ?? [];
  return { spec: { taints: isWanted ? [...others, OUTDATED] : others } };
}
