import type { Finding } from '../findings/finding.ts';

/** `namespaces` are those in which a cluster-autoscaler keeps its status. */
export function checkAutoscaler(namespaces: string[], to: string | undefined): Finding[] {
  const [namespace] = namespaces;
  if (namespace === undefined) return [];
  return [
    {
      id: 'autoscaler-adds-old-nodes',
      severity: 'warning',
      message: "cluster-autoscaler makes new nodes from its node groups' images, which belay does not change",
      seen: [`ConfigMap ${namespace}/cluster-autoscaler-status`],
      remedy: to
        ? `once the control plane is upgraded, give those images Kubernetes ${to}, and cluster-autoscaler its release for that minor`
        : 'make the same change in those images',
    },
  ];
}
