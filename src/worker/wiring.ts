import { homePath } from '../config/home.ts';
import type { Access } from '../domain/spec.ts';
import type { OpenWorld } from '../domain/world.ts';
import { ArtifactCache } from '../drivers/artifacts/cache.ts';
import { hostOver } from '../drivers/host/host.ts';
import { connectKubernetes } from '../drivers/kubernetes/connect.ts';
import { SshPool } from '../drivers/ssh/pool.ts';

export interface ConnectedWorld {
  open: OpenWorld;
  /** The API server's address. */
  server: string;
  /** The kubeconfig context in use. */
  context: string;
  close(): Promise<void>;
}

/** Resolves the references to real drivers. It reads local files, and makes no request. */
export function connectWorld(access: Access, pinnedUid?: string): ConnectedWorld {
  const { kubeconfig, context, sshUser, sshPort, sshKey, knownHosts, mirror } = access;
  const kubernetes = connectKubernetes({ kubeconfig, context, pinnedUid });
  const ssh = new SshPool({ user: sshUser, port: sshPort, keyFile: sshKey, knownHostsFile: knownHosts });
  const downloads = new ArtifactCache({ directory: homePath('cache', 'downloads'), mirror });
  const snapshots = homePath('snapshots');

  return {
    open: (signal) => ({
      cluster: kubernetes.cluster(signal),
      artifacts: downloads.artifacts(signal),
      host: (node) => hostOver(ssh.shell(node), signal, snapshots),
    }),
    server: kubernetes.server,
    context: kubernetes.context,
    async close() {
      kubernetes.close();
      ssh.close();
      await downloads.close();
    },
  };
}
