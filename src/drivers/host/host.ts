import type { Host } from '../../domain/drivers/host.ts';
import { distributionHost } from '../distributions/index.ts';
import type { Shell } from '../shell.ts';
import { nodeBackups } from './backups/node.ts';
import { readCertificates } from './certificates/certificates.ts';
import { etcd } from './etcd/etcd.ts';
import { etcdUnit } from './etcd/host-service.ts';
import { readFacts } from './facts.ts';
import { staging } from './installers/binaries.ts';
import { packages } from './installers/packages.ts';
import { workspace } from './jobs/jobs.ts';
import { kubelet } from './kubelet/kubelet.ts';
import { machine } from './machine/machine.ts';
import { preUpgradeBackups } from './backups/pre-upgrade.ts';
import { preflight } from './preflight/preflight.ts';
import { Remote, type RemoteOptions } from './remote.ts';
import { runtime } from './runtimes/runtime.ts';
import { staticPodsOn } from './static-pods/running.ts';
import { systemUpdates } from './updates/updates.ts';
import { pki } from './certificates/pki.ts';

/** The Host driver for a real machine. `facts` works on any layout, and the plan refuses those that have no driver. */
export function hostOver(
  shell: Shell,
  signal: AbortSignal,
  etcdSnapshotsFolder: string,
  options: RemoteOptions = {},
): Host {
  return hostOn(new Remote(shell, signal, options), etcdSnapshotsFolder);
}

function hostOn(remote: Remote, etcdSnapshotsFolder: string): Host {
  return {
    facts: () => readFacts(remote),
    certificates: () => readCertificates(remote),
    pki: pki(remote),
    preflight: preflight(remote, (inside) => hostOn(inside, etcdSnapshotsFolder)),
    workspace: workspace(remote),
    staging: staging(remote),
    packages: packages(remote),
    updates: systemUpdates(remote),
    backups: nodeBackups(remote),
    preUpgradeBackups: preUpgradeBackups(remote),
    kubelet: kubelet(remote),
    runtime: runtime(remote),
    staticPods: staticPodsOn(remote),
    machine: machine(remote, runtime(remote)),
    ...distributionHost(remote, runtime(remote)),
    etcd: etcd(remote, etcdSnapshotsFolder),
    etcdUnit: etcdUnit(remote),
  };
}
