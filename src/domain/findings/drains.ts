import type { Topic } from './topic.ts';

export const DRAINS = {
  title: 'Drains and admission',
  entries: {
    'budget-allows-nothing': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'A disruption budget covers a pod that must move, and needs all of its pods or cannot count them. This and the next two only warn with `drain.whenBlocked: delete`.',
    },
    'budgets-overlap': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'Two budgets select a pod that must move.',
    },
    'budget-deadlock': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'One node has more pods that can run nowhere else than their budget can spare, and lack of room is not the reason.',
    },
    'budget-spent': {
      severities: ['warning'],
      when: 'A budget allows no eviction until more of its pods are ready.',
    },
    'budget-held-by-operator': {
      severities: ['info'],
      when: "Rook, Longhorn, KubeVirt, CloudNativePG or Zalando's postgres-operator with a replica, or Strimzi with its Drain Cleaner holds a budget at zero. The drain waits.",
    },
    'pods-unmanaged': {
      severities: ['blocker', 'warning'],
      // If this were ignored, the drain would refuse these pods after the control plane had been upgraded.
      overridable: false,
      when: 'No controller would bring a pod back. A warning with `drain.deleteUnmanagedPods`.',
    },
    'emptydir-data-lost': {
      severities: ['warning'],
      when: 'A pod that moves has an emptyDir. Confirming the plan accepts the loss for the workloads that it names.',
    },
    'emptydir-data-unconfirmed': {
      severities: [],
      when: 'A drain finds a pod with an emptyDir, of a workload that the confirmed plan did not name.',
    },
    'pod-stuck-terminating': {
      severities: ['warning'],
      when: 'A finalizer holds a pod that was deleted.',
    },
    'pods-fit-nowhere': {
      severities: ['warning'],
      when: 'A pod can run on no other node, because of its volumes, node affinity, tolerations, anti-affinity by host, or requests. Each pod is judged alone.',
    },
    'autoscaler-adds-old-nodes': {
      severities: ['warning'],
      when: 'cluster-autoscaler manages the cluster, and makes nodes from images that belay does not change.',
    },
    'selinux-volume-shared': {
      severities: ['warning'],
      when: 'A node with SELinux goes to 1.37 or later, and some storage is mounted with a label. It names the pods that share a claim and differ in their labels.',
    },
    'webhook-on-one-node': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'A webhook fails closed on pods, evictions, nodes or leases, and one drain evicts all of its pods. A blocker if its pods could not restart after the drain.',
    },
    'webhook-down': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'A webhook that fails closed on pods, evictions, nodes or leases has no ready pod. A blocker if every cordon or eviction must pass through it.',
    },
    'canary-refused': {
      severities: ['blocker'],
      // If this were ignored, the proof would fail after the control plane had been upgraded.
      overridable: false,
      when: 'Admission refuses a dry run of a probe pod.',
    },
    'permissions-missing': {
      severities: ['blocker'],
      overridable: true,
      when: 'The credentials may not do what an upgrade does.',
    },
  },
} satisfies Topic;
