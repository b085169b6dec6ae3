import type { Cluster, Eviction } from '../domain/drivers/cluster.ts';
import { BelayError } from '../domain/errors.ts';
import type { ClusterNode, Pod, UpgradeLease } from '../domain/facts/cluster.ts';
import type { SeenFeature } from '../domain/proof/features.ts';
import { NO_OBJECTS, simulatedRevisions } from './addons.ts';
import { answering } from './answering.ts';
import type { Machine } from './machine.ts';
import type { Site } from './site.ts';
import { simulatedPublishedCa } from './pki.ts';

export function simulatedCluster(site: Site, signal: AbortSignal): Cluster {
  const call = answering(signal, () => {
    if (Date.now() < site.apiDownUntilMs) throw new BelayError('unreachable', 'the API gives no answer');
  });
  const writeLease = (expected: string | undefined, lease: UpgradeLease | undefined): boolean => {
    if (site.lease?.revision !== expected) return false;
    site.lease = lease && { ...lease, revision: crypto.randomUUID() };
    return true;
  };

  return {
    identify: call(() => ({ uid: site.uid, name: 'demo' })),
    kubeadmSettings: call(() => ({
      version: site.kubeadmVersion,
      addons: { coreDns: true, kubeProxy: true },
      imageConfig: {},
    })),
    apiService: call(() => ({ address: 'kubernetes.invalid', port: 443 })),
    features: call(() => structuredClone(site.features)),
    nodes: {
      list: call(() => [...site.machines.values()].map(nodeOf)),
      someUncordoned: call((most) =>
        [...site.machines.values()]
          .filter(({ unschedulable }) => !unschedulable)
          .slice(0, most)
          .map(nodeOf),
      ),
      get: call((name) => nodeOf(site.machine(name))),
      exists: call((name) => site.machines.has(name)),
      leaseRenewedAtMs: call((name) => site.machine(name).posted.atMs),
      features: call((name) => featuresOf(site, site.machine(name))),
      cordon: call((name, upgradeId) => cordon(site.machine(name), upgradeId)),
      uncordon: call((name, upgradeId) => uncordon(site.machine(name), upgradeId)),
      restoreScaleDown: call(
        (name) => void Object.assign(site.machines.get(name) ?? {}, { isKeptFromScaleDown: false }),
      ),
      lingeringVolumes: call(() => []),
      setAvoided: call((name, isAvoided) => void Object.assign(site.machines.get(name) ?? {}, { isAvoided })),
      report: call((name, { key, reason }) => void site.machines.get(name)?.events.set(key, reason)),
    },
    pods: {
      list: call(() => site.pods),
      onNode: call((name) => site.podsOn(name).map((pod) => asAdmitted(site.machine(name), pod))),
      ofDns: call(() => []),
      ofAddon: call(() => undefined),
      evict: call((pod) => evict(site, pod)),
      delete: call((pod) => remove(site, pod)),
      ofWorkload: call(({ name }) => ({
        pods: site.podsOf(name),
        createdAtMs: site.controllersMadeAtMs.get(name),
      })),
      budgetsOf: call(() => [{ name: 'web', disruptionsAllowed: 0, healthy: 3, desiredHealthy: 3 }]),
      daemonSetExists: call(() => true),
    },
    probePods: {
      admit: call(() => undefined),
      start: call(({ node }) => site.addPod(node, 'canary', { isProbePod: true })),
      stop: call((pod) => site.removePod(pod)),
      discard: call((node) => {
        for (const pod of site.podsOn(node)) if (pod.isProbePod) site.removePod(pod);
      }),
      warnings: call(({ node }) => site.machine(node).podFailure),
    },
    preflight: {
      budgets: call(() => site.budgets),
      autoscalers: call(() => []),
      labelledMounts: call(() => ({ drivers: [], claims: [] })),
      schedulableNodes: call(() => []),
      pinnedClaims: call(() => []),
      webhooks: call(() => []),
      forbidden: call(() => []),
      requestedApis: call(() => []),
      alphaGates: call(() => []),
      helmReleases: call(() => [...site.addons.values()].map(({ release }) => release)),
      workloads: call(() => [...site.addons.values()].map(({ workload }) => workload)),
      kubeadmConfigs: call(() => ({})),
    },
    objects: NO_OBJECTS,
    publishedCa: simulatedPublishedCa(site, call),
    helmRevisions: simulatedRevisions(site.addons, call),
    lease: {
      read: call(() => site.lease),
      create: call((lease) => writeLease(undefined, lease)),
      replace: call((lease) => writeLease(lease.revision, lease)),
      remove: call((lease) => writeLease(lease.revision, undefined)),
    },
  };
}

function nodeOf(machine: Machine): ClusterNode {
  const { name, address, role, posted, unschedulable, mark, works, runtime } = machine;
  return {
    name,
    address,
    role,
    labels: machine.labels,
    os: 'linux',
    machineId: name,
    bootId: '',
    kubeletVersion: posted.version,
    runtime: `${runtime.name}://${runtime.version}`,
    ready: works,
    notReadyReason: works ? undefined : 'the kubelet stopped posting its status',
    pressures: machine.faults.has('disk-pressure') ? ['disk'] : undefined,
    statusPostedAtMs: posted.atMs,
    unschedulable,
    markedBy: mark?.upgradeId,
    isAvoided: machine.isAvoided,
    isKeptFromScaleDown: machine.isKeptFromScaleDown,
    createdAtMs: machine.createdAtMs,
  };
}

function featuresOf({ shape }: Site, { faults, posted }: Machine): SeenFeature[] {
  const isLost = faults.has('device-lost') && posted.version !== shape.version;
  return [{ kind: 'resource', name: 'example.com/device', amount: isLost ? 0 : 1 }];
}

function asAdmitted({ faults }: Machine, pod: Pod): Pod {
  if (!pod.isProbePod || !faults.has('disk-pressure')) return pod;
  return { ...pod, ready: false, finished: true, notReadyReason: 'Evicted' };
}

function cordon(machine: Machine, upgradeId: string): void {
  machine.mark = { upgradeId, keepCordon: machine.mark?.keepCordon ?? machine.unschedulable };
  machine.unschedulable = true;
  machine.isKeptFromScaleDown = true;
  machine.change('cordon');
}

function uncordon(machine: Machine, upgradeId: string): void {
  if (machine.mark?.upgradeId !== upgradeId) return;
  machine.unschedulable &&= machine.mark.keepCordon;
  machine.mark = undefined;
  machine.change('uncordon');
}

function evict(site: Site, pod: Pod): Eviction {
  if (site.machine(pod.node).faults.has('drain-blocked')) {
    return { outcome: 'later', reason: 'the disruption budget allows no eviction' };
  }
  return remove(site, pod);
}

function remove(site: Site, pod: Pod): Eviction {
  site.replace(pod);
  return { outcome: 'accepted' };
}
