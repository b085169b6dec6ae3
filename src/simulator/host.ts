import { PROGRAMS } from '../domain/downloads.ts';
import { BelayError } from '../domain/errors.ts';
import type { FileSet, Host, HostFacts, Job, JobState, KubeadmRun } from '../domain/host.ts';
import { versionIn } from '../domain/version.ts';
import { answering } from './answering.ts';
import type { Machine } from './machine.ts';
import { COMPONENTS, type Site } from './site.ts';

const RUNTIME_ON_DISK = '1.7.27';

export function simulatedHost(site: Site, machine: Machine, signal: AbortSignal): Host {
  const call = answering(signal, () => {
    if (Date.now() < machine.unreachableUntilMs) {
      throw new BelayError('unreachable', `the SSH link to ${machine.name} was lost`);
    }
  });
  const job = <Inputs extends unknown[]>(
    effect: (job: Job, ...inputs: Inputs) => string | undefined,
    beats = 1,
  ): ((job: Job, ...inputs: Inputs) => Promise<JobState>) =>
    call((asked: Job, ...inputs: Inputs) =>
      machine.runJob(asked, beats * site.beatMs, () => effect(asked, ...inputs)),
    );

  return {
    facts: call(() => factsOf(machine)),
    workspace: {
      claim: call((upgradeId) => machine.passTo(upgradeId)),
      release: call((upgradeId) => release(machine, upgradeId)),
    },
    staging: {
      place: call((program, { path }) => void machine.staged.set(program, versionIn(path) ?? '')),
      versionOf: call((program) => machine.staged.get(program)),
      images: call(() => [{ component: 'pause', image: 'pause:3.10' }]),
    },
    snapshot: {
      take: job(({ upgradeId }, baseline) => void machine.snapshots.set(upgradeId, baseline)),
      adopt: job(({ upgradeId }, from) => {
        const baseline = machine.snapshots.get(from);
        return baseline ? void machine.snapshots.set(upgradeId, baseline) : `${from} has no snapshot here`;
      }),
      baseline: call((upgradeId) => machine.snapshots.get(upgradeId)),
    },
    kubelet: {
      inspect: call(
        () => machine.kubelet && { ...machine.kubelet, instance: String(machine.kubelet.instance) },
      ),
      stop: job(() => {
        machine.kubelet = undefined;
        if (machine.faults.delete('ssh-drops')) machine.unreachableUntilMs = Date.now() + 8 * site.beatMs;
        return undefined;
      }),
      reassureGuard: call(() => undefined),
      start: job(({ upgradeId }, files) => startKubelet(machine, upgradeId, files)),
      recentLog: call(() =>
        machine.kubelet?.healthy ? [] : ['failed to parse kubelet flag: unknown flag: --cloud-config'],
      ),
    },
    runtime: {
      inspect: call(() => {
        const { version, answers, stale } = machine.runtime;
        const versionOnDisk = stale ? RUNTIME_ON_DISK : version;
        return { name: 'containerd', version: answers ? version : undefined, versionOnDisk, stale };
      }),
      sandboxImage: call(() => 'pause:3.10'),
      pull: call(() => undefined),
      refresh: job((_, files) => void refreshRuntime(machine, files)),
      recentLog: call(() => ['failed to recover state: context deadline exceeded']),
    },
    controlPlane: {
      upgrade: job((_, run) => runKubeadm(site, machine, run), machine.role === 'worker' ? 1 : 6),
      components: call(() =>
        COMPONENTS.map((name) => ({
          name,
          containerId: machine.runtime.answers ? `${name}-${machine.name}` : undefined,
          version: machine.controlPlaneVersion,
          healthy: true,
        })),
      ),
    },
    etcd: {
      members: call(() => [{ endpoint: machine.address, healthy: true }]),
      saveSnapshot: job(() => undefined),
      fetchSnapshot: call(() => 'nowhere: the cluster is simulated'),
    },
  };
}

function factsOf({ name, role }: Machine): HostFacts {
  return {
    machineId: name,
    arch: 'amd64',
    layout: {
      runtime: 'containerd',
      installer: 'binaries',
      supervisor: 'systemd',
      controlPlane: 'kubeadm',
      etcd: role === 'worker' ? 'none' : 'static-pod',
    },
    missingTools: [],
    programs: [...PROGRAMS],
  };
}

function release(machine: Machine, upgradeId: string): boolean {
  if (machine.owner !== upgradeId) return true;
  if (machine.isBusy) return false;
  machine.staged.clear();
  machine.passTo(undefined);
  return true;
}

function startKubelet(machine: Machine, upgradeId: string, files: FileSet): string | undefined {
  const version =
    files === 'target' ? machine.staged.get('kubelet') : machine.snapshots.get(upgradeId)?.kubeletVersion;
  if (version === undefined) return `there are no ${files} files`;
  machine.startKubelet(version, files === 'snapshot' || !machine.faults.has('kubelet-unhealthy'));
  return undefined;
}

function refreshRuntime({ runtime, faults }: Machine, files: FileSet): void {
  if (files === 'snapshot') runtime.answers = true;
  else if (faults.has('runtime-hangs')) runtime.answers = false;
  else if (runtime.stale) Object.assign(runtime, { version: RUNTIME_ON_DISK, stale: false });
}

function runKubeadm(site: Site, machine: Machine, { command, version }: KubeadmRun): string | undefined {
  if (machine.faults.has('kubeadm-fails')) return 'error: no space left on device';
  if (machine.role === 'control-plane') machine.controlPlaneVersion = version;
  if (command === 'apply') {
    site.kubeadmVersion = version;
    site.apiDownUntilMs = Date.now() + 3 * site.beatMs;
  }
  return undefined;
}
