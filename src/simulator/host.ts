import type { FileSet } from '../domain/drivers/file-set.ts';
import type { Host } from '../domain/drivers/host.ts';
import { BelayError } from '../domain/errors.ts';
import type { Conditions } from '../domain/facts/host-conditions.ts';
import type { HostFacts } from '../domain/facts/host.ts';
import { PROGRAMS } from '../domain/facts/programs.ts';
import { versionIn } from '../domain/version.ts';
import { answering, type Jobs } from './answering.ts';
import { simulatedControlPlane } from './control-plane.ts';
import { simulatedDistributionHost } from './distributions/index.ts';
import { LAYOUTS } from './distributions/layouts.ts';
import { simulatedEtcd } from './etcd.ts';
import { FAULTS } from './faults.ts';
import type { Machine } from './machine.ts';
import { simulatedRuntime } from './runtime.ts';
import type { Site } from './site.ts';
import { simulatedPki } from './pki.ts';

const STRIKE_AT_START = ['oci-runtime-missing', 'kubepods-slice-missing', 'kubelet-before-runtime'] as const;

export function simulatedHost(site: Site, machine: Machine, signal: AbortSignal): Host {
  const call = answering(signal, () => {
    if (Date.now() < machine.unreachableUntilMs) {
      throw new BelayError('unreachable', `the SSH link to ${machine.name} was lost`);
    }
  });
  const job: Jobs = (effect, beats = 1) =>
    call((asked, ...inputs) => machine.runJob(asked, beats * site.beatMs, () => effect(asked, ...inputs)));

  return {
    facts: call(() => factsOf(site, machine)),
    certificates: call(() => ({
      nowMs: Date.now(),
      files: [],
      served: [],
      rotated: [],
      verifiesKubelets: false,
      unread: [],
    })),
    pki: simulatedPki(site, machine, call, job),
    preflight: {
      conditions: call(() => conditionsOf(machine)),
      intended: call(() => ({ manifests: {}, isExact: true })),
      tryOut: call(() => []),
      missingFiles: call(() => []),
      startKubelet: call(() => ({ refused: [] })),
      pullProblem: call(() => undefined),
      inScratch: async (work) => {
        const staged = [...machine.staged];
        try {
          return await work(simulatedHost(site, machine, signal));
        } finally {
          machine.staged.clear();
          for (const [piece, version] of staged) machine.staged.set(piece, version);
        }
      },
    },
    workspace: {
      claim: call((upgradeId) => machine.passTo(upgradeId)),
      hasBegun: call((asked) => machine.job(asked) !== undefined),
      release: call((upgradeId) => release(machine, upgradeId)),
    },
    staging: {
      place: call((piece, { path }) => void machine.staged.set(piece, versionIn(path) ?? '')),
      versionOf: call((program) => machine.staged.get(program)),
      images: call(() => [{ component: 'pause', image: 'pause:3.10' }]),
    },
    packages: { inspect: call(() => ({})), stage: call(() => undefined), lockHolder: call(() => undefined) },
    updates: {
      available: call(() => ({
        manager: 'apt' as const,
        updates: machine.updates,
        unread: [],
        knowsSecurity: true,
      })),
      download: call(() => machine.change('download-updates')),
      install: job(() => {
        if (machine.updates.some(([name]) => name.startsWith('linux')))
          machine.rebootReasons = ['a kernel was installed since the boot'];
        machine.updates = [];
        return undefined;
      }),
    },
    backups: {
      changes: call(() => []),
      take: job(({ upgradeId }, baseline) => {
        machine.backups.set(upgradeId, baseline);
        const backup = machine.preUpgradeBackupOf(upgradeId);
        backup.baseline ??= baseline;
        backup.kubeletVersion ??= baseline.kubeletVersion;
        return undefined;
      }),
      adopt: job(({ upgradeId }, from) => {
        const baseline = machine.backups.get(from);
        return baseline ? void machine.backups.set(upgradeId, baseline) : `${from} has no snapshot here`;
      }),
      baseline: call((upgradeId) => machine.backups.get(upgradeId)),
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
      revive: call((asked) => {
        if (!machine.hasEndedJobsBefore(asked)) return { state: 'running' as const, output: [] };
        const revive = (): string | undefined =>
          machine.kubelet ? undefined : startKubelet(machine, asked.upgradeId, 'current');
        return machine.runJob(asked, site.beatMs, revive);
      }),
      recentLog: call(() =>
        machine.kubelet?.healthy === false
          ? [FAULTS['kubelet-unhealthy'].line ?? '']
          : machine.linesOf('kubelet-before-runtime'),
      ),
    },
    runtime: simulatedRuntime(site, machine, call, job),
    machine: {
      inspect: call(() => ({
        kubeletOutlastsRuntime: true,
        missingSlices: machine.afflictions.has('kubepods-slice-missing') ? ['kubepods-besteffort.slice'] : [],
      })),
      edit: job(() => undefined),
      rebootReasons: call(() => machine.rebootReasons),
      reboot: job(({ upgradeId, round }) => {
        machine.rebootReasons = [];
        machine.cgroups.running = machine.cgroups.next;
        machine.rebootedInRounds.add(round);
        if (machine.nextImage === undefined) return startKubelet(machine, upgradeId, 'current');
        // The image's runtime starts late, so the kubelet has exited after the boot.
        machine.installedKubelet = machine.nextImage;
        machine.kubelet = undefined;
        return undefined;
      }),
      cgroupVersion: call(() => machine.cgroups.running),
      bootLoader: call(() => ({ tool: 'grub-mkconfig' as const, running: [], configured: [] })),
      bootCgroupV2: job(() => void (machine.cgroups.next = 2)),
      restoreBootSettings: job(
        ({ upgradeId }) => void (machine.cgroups.next = machine.backups.get(upgradeId)?.cgroupVersion ?? 1),
      ),
      stageImage: job((_, files, _command, { BELAY_FROM, BELAY_TO }) => {
        machine.nextImage = files === 'target' ? BELAY_TO : BELAY_FROM;
        machine.staged.set('kubelet', BELAY_TO ?? '');
        return undefined;
      }),
      runHook: job((_, script) => (script === 'false' ? 'it said no' : undefined)),
      runCommand: job((_, [program]) => (program === 'false' ? 'it said no' : undefined)),
      boot: call(({ round }) => ({
        isNew: machine.rebootedInRounds.has(round),
        kubelet: machine.nextImage && !machine.kubelet ? ('ended' as const) : ('after-runtime' as const),
      })),
      reach: call((_, targets) =>
        (machine.faults.has('pod-network-lost') && machine.runtime.version !== site.shape.runtime.version) ||
        (machine.faults.has('needs-cgroup-v1') && machine.cgroups.running === 2)
          ? []
          : targets,
      ),
    },
    staticPods: { running: call(() => []), declared: call(() => machine.manifests) },
    controlPlane: simulatedControlPlane(site, machine, call, job),
    ...simulatedDistributionHost(site, machine, call, job),
    ...simulatedEtcd(site, machine, call, job),
  };
}

function factsOf({ shape }: Site, { name, standIn, role, runtime, cgroups }: Machine): HostFacts {
  return {
    machineId: standIn ?? name,
    bootId: '',
    arch: 'amd64',
    layout: {
      runtime: runtime.name,
      ...LAYOUTS[shape.kind ?? 'plain'],
      etcd: role === 'worker' ? 'none' : shape.hostEtcd ? 'host-service' : 'static-pod',
    },
    hasControlPlane: role === 'control-plane',
    isImmutable: shape.kind === 'immutable',
    cgroupVersion: cgroups.running,
    packaged: [],
    missingTools: [],
    programs: [...PROGRAMS],
  };
}

function conditionsOf({ name, faults, owner }: Machine): Conditions {
  const freeBytes = faults.has('disk-fills') && owner !== undefined ? 0 : 2 ** 36;
  return {
    nowMs: Date.now(),
    aheadMs: [0, 0],
    hostname: name,
    kernel: '6.12.0',
    system: 'simulated',
    swaps: [],
    sysctls: {},
    places: [
      {
        purpose: 'state',
        path: '/var/lib/belay',
        mount: '/',
        freeBytes,
        totalBytes: 2 ** 37,
        isWritable: true,
        isNoexec: false,
      },
    ],
    manifests: {},
    strayManifests: [],
    patches: {},
    editedUnits: [],
    certificates: [],
    missingFiles: [],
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
  const version = {
    target: machine.staged.get('kubelet'),
    snapshot: machine.backups.get(upgradeId)?.kubeletVersion,
    current: machine.installedKubelet,
  }[files];
  if (version === undefined) return `there are no ${files} files`;
  const isNew = version === machine.staged.get('kubelet');
  machine.startKubelet(version, !isNew || !machine.faults.has('kubelet-unhealthy'));
  for (const fault of STRIKE_AT_START) if (machine.faults.has(fault)) machine.strike(fault);
  return undefined;
}
