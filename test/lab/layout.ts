import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';

const root = resolve(process.env.BELAY_LAB_DIR || '/var/tmp/belay-lab');
const cluster = join(root, 'cluster');

/** Everything the lab writes. Only `cluster` is removed by `down`. */
export const paths = {
  root,
  lock: join(root, 'lock'),
  cache: join(root, 'cache'),
  unfinished: join(root, 'unfinished'),
  mirror: join(root, 'mirror'),
  evidence: join(root, 'evidence'),
  cluster,
  shape: join(cluster, 'shape.json'),
  kubeconfig: join(cluster, 'kubeconfig'),
  sshKey: join(cluster, 'id_ed25519'),
  knownHosts: join(cluster, 'known_hosts'),
  operatorBin: join(cluster, 'bin'),
  node: (name: string) => join(cluster, 'nodes', name),
  release: (version: string) => join(root, `mirror/dl.k8s.io/release/v${version}/bin/linux/amd64`),
};

/**
 * Names the operator's network namespace and starts the name of each node's cgroup. Those are
 * host-wide, so the folder goes into the name: labs in different folders leave each other alone.
 */
export const labId = `belay-lab-${createHash('sha256').update(root).digest('hex').slice(0, 6)}`;

/** A file that is checked in beside the lab's code. */
export function source(path: string): string {
  return join(import.meta.dirname, path);
}
