// What the lab's kube-proxy and CoreDNS need beyond kubeadm's defaults.
import type { LabNode } from './node.ts';

export const KUBE_PROXY_CONFIGURATION = {
  apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
  kind: 'KubeProxyConfiguration',
  // With 0, kube-proxy leaves the settings of the host's kernel alone.
  conntrack: { maxPerCore: 0, min: 0, tcpEstablishedTimeout: '0s', tcpCloseWaitTimeout: '0s' },
  // A pod then reaches a Service on its own node even if the host has no br_netfilter.
  iptables: { masqueradeAll: true },
};

/**
 * The lab has no name server to forward to, and its CoreDNS lacks options that kubeadm's Corefile uses.
 * kubeadm keeps a Corefile that differs from its own.
 */
export const COREFILE = `.:53 {
    errors
    health
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa
}
`;

export function inKubeSystem(first: LabNode, words: string): Promise<string> {
  return first.run(`kubectl --kubeconfig /etc/kubernetes/admin.conf --namespace kube-system ${words}`, {
    timeoutMs: 360_000,
  });
}

export async function replaceCorefile(first: LabNode): Promise<void> {
  const patch = JSON.stringify({ data: { Corefile: COREFILE } });
  await inKubeSystem(first, `patch configmap coredns --patch '${patch}'`);
  await inKubeSystem(first, 'delete pods --selector k8s-app=kube-dns --wait=false');
}
