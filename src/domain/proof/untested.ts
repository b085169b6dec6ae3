/** What a visit could not test, and did not count as a failure of its node. */
import type { Addon } from './addons.ts';
import type { NetworkKind } from './network.ts';

export type Untested = NetworkKind | Addon;

const WORDS: Record<Untested, (nodes: string) => string> = {
  pod: (nodes) => `whether pods on ${nodes} reach pods on other nodes`,
  service: (nodes) => `whether pods on ${nodes} reach a Service`,
  dns: (nodes) => `whether pods on ${nodes} reach cluster DNS`,
  coredns: (nodes) => `whether all of CoreDNS works after kubeadm on ${nodes}`,
  'kube-proxy': (nodes) => `whether all of kube-proxy works after kubeadm on ${nodes}`,
};

export const UNTESTED = Object.keys(WORDS) as Untested[];

export function describeUntested(what: Untested, nodes: string): string {
  return WORDS[what](nodes);
}
