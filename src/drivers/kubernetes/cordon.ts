/** The cordon, its mark and the taint, as pure changes to a Node. Undefined means that there is nothing to write. */
import type { V1Node, V1Taint } from '@kubernetes/client-node';

export const MARK = 'kube-belay/upgrade';
const KEEP_CORDON = 'kube-belay/keep-cordon';
const OUTDATED = { key: 'kube-belay/outdated', effect: 'PreferNoSchedule' };

export interface NodeChange {
  /** Null removes one. */
  annotations?: Record<string, string | null>;
  spec?: { unschedulable: boolean } | { taints: Pick<V1Taint, keyof V1Taint>[] };
}

export function cordoning(node: V1Node, upgradeId: string): NodeChange | undefined {
  const mark = node.metadata?.annotations?.[MARK];
  const cordoned = node.spec?.unschedulable ?? false;
  if (mark === upgradeId && cordoned) return undefined;
  // Under any mark the cordon is belay's, and what came before it is already on record.
  const memory = mark ? undefined : { [KEEP_CORDON]: cordoned ? 'true' : null };
  return { annotations: { [MARK]: upgradeId, ...memory }, spec: { unschedulable: true } };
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
