import type { Rule, Sign } from '../rule.ts';

const DRAINED: Sign = { pattern: /node(?:\/| ")[a-z0-9.-]{1,253}?"? drained/ };

export const DRAIN_RULES = [
  {
    id: 'drain-blocked-by-budget',
    severity: 'blocker',
    message: 'a PodDisruptionBudget blocks the drain',
    explain: (pod = 'a pod') => ({
      cause: `Evicting ${pod} would leave fewer healthy replicas than its budget demands.`,
      remedy:
        'Find the budget that allows 0 disruptions with kubectl get pdb -A. Add a replica, fix the unhealthy ones, or have its owner loosen it.',
    }),
    signs: [
      {
        keyword: 'Cannot evict',
        pattern:
          /evicting pods?\/? "(?<subject>(?<key>[a-z0-9.-]{1,253}))".{0,140}?Cannot evict pod as it would violate/,
      },
      { keyword: 'Cannot evict', pattern: /Cannot evict pod as it would violate/, times: 3 },
    ],
    endedBy: [{ pattern: /pod(?:\/| ")(?<key>[a-z0-9.-]{1,253}?)"? evicted/ }, DRAINED],
  },
  {
    id: 'drain-timed-out',
    severity: 'blocker',
    message: 'the drain ran out of time',
    explain: () => ({
      cause: 'Pods were still on the node at the deadline.',
      remedy:
        'Check what blocks each pod: a disruption budget, a finalizer, a long grace period or a dead kubelet. Uncordon the node if you stop here.',
    }),
    signs: [
      { keyword: 'did not complete', pattern: /[Dd]rain did not complete within/ },
      { keyword: 'global timeout', pattern: /pods?\/? "[a-z0-9.-]{1,253}".{0,120}?global timeout reached/ },
    ],
    endedBy: [DRAINED],
    yieldsTo: ['drain-blocked-by-budget'],
  },
  {
    id: 'node-name-mismatch',
    severity: 'blocker',
    message: 'the node has a different name in the cluster',
    explain: (name = 'one name') => ({
      cause: `The machine is known as ${name} in one place and differently in another: its inventory name, hostname and Node name do not agree.`,
      remedy:
        'Use the name that kubectl get nodes shows, and pin it with --hostname-override. If the machine has registered twice, restore its first name and delete the second Node.',
    }),
    signs: [
      // Match only kubectl's wording: a kubelet also logs "not found" until it has registered.
      {
        keyword: '" not found',
        pattern: /(?:^|\(NotFound\): |from server: )nodes "(?<subject>[\w.-]{1,253})" not found/m,
      },
      // kubeadm takes the name from the host or from the kubelet's certificate.
      {
        keyword: '" not found',
        pattern:
          /(?:error execution phase|failed to get corresponding node|CRI socket).{0,300}?nodes "(?<subject>[\w.-]{1,253})" not found/,
      },
      {
        keyword: 'already using the',
        pattern: /Calico node '{1,2}(?<subject>[\w.-]{1,253})'{1,2} is already using the IPv[46]/,
      },
    ],
  },
] as const satisfies Rule[];
